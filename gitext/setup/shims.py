"""Puts together the sh scripts that decide whether a hook needs Python, and start it."""

from __future__ import annotations

import os
import sys

from gitext import files
from gitext.checks.location import is_landing_worktree
from gitext.git import worktrees
from gitext.project.config.loading import CONFIG_PATH, PACKAGES_PATH, ConfigError, load
from gitext.project.project import Project
from gitext.setup.stamp import EVENTS, PACKAGE, SH_FOLDER, Installation
from gitext.text import shell_word

AGENT = "agent"
STUB_MARK = b"# Written by gitext."
"""Each script that gitext puts among git's hooks says this."""


def choose_events(project: Project) -> tuple[str, ...]:
    """Returns the events that need a hook. pre-commit needs one only if a check runs at that stage."""
    return tuple(event for event in EVENTS if event != "pre-commit" or _has_commit_checks(project))


def write_shims(project: Project, installed: Installation) -> None:
    for event in EVENTS:
        path = project.state("shims", event)
        if event in installed.events:
            write_if_changed(path, render_shim(event, installed))
        else:
            files.remove(path)
    write_if_changed(project.state("shims", "refresh"), f"{_render_preamble('refresh', installed)}\ngitext_refresh\n")
    write_agent_shim(project, installed)


def write_agent_shim(project: Project, installed: Installation | None) -> None:
    """Writes the shim that coding agents' hooks call. It works without the git hooks."""
    write_if_changed(project.state("shims", AGENT), _render_agent(installed), executable=True)


def are_current(project: Project, installed: Installation) -> bool:
    rendered = {event: os.fsencode(render_shim(event, installed)) for event in installed.events}
    rendered[AGENT] = os.fsencode(_render_agent(installed))
    return all(files.read_bytes(project.state("shims", event)) == shim for event, shim in rendered.items())


def write_if_changed(path: str, text: str, *, executable: bool = False) -> None:
    content = os.fsencode(text)
    if files.read_bytes(path) != content or (executable and not os.access(path, os.X_OK)):
        files.write_atomically(path, content, 0o777 if executable else 0o666)


def read_sh(name: str, event: str = "") -> str:
    """Returns a script from `sh/`, with the event filled in."""
    with open(os.path.join(SH_FOLDER, name), encoding="utf-8") as file:
        return file.read().replace("@EVENT@", event)


def render_shim(event: str, installed: Installation) -> str:
    hook = f"gitext_hook() {{\n{read_sh(event)}}}\n"
    shortcut = read_sh("idle-states.sh") if event == "reference-transaction" else ""
    return shortcut + "\n".join([_render_preamble(event, installed), hook, read_sh("dispatch.sh")])


def _render_agent(installed: Installation | None) -> str:
    python, package = (installed.python, installed.package) if installed else (sys.executable, PACKAGE)
    variables = {"python": python, "package": package, "program": _render_program(package, "gitext.hosts.main")}
    return f"#!/bin/sh\n{_render_assignments(variables)}\n{read_sh('follow-python.sh')}\n{read_sh(AGENT)}"


def _render_preamble(event: str, installed: Installation) -> str:
    variables = {
        "event": event,
        "module": event.replace("-", "_"),
        "branch": installed.default_branch,
        "installed_in": installed.common_dir,
        "python": installed.python,
        "package": installed.package,
        "program": _render_program(installed.package, "gitext.githooks.main"),
    }
    return f"{_render_assignments(variables)}\n{read_sh('follow-python.sh')}\n{read_sh('functions.sh')}"


def _render_assignments(variables: dict[str, str]) -> str:
    return "".join(f"gitext_{name}={shell_word(value)}\n" for name, value in variables.items())


def _render_program(package: str, module: str) -> str:
    """Returns the line of Python that a shim runs.

    `-I -S` hides site-packages, so the line names the folders that gitext and its libraries are in.
    """
    libraries = [path for path in sys.path if os.path.basename(path) in ("site-packages", "dist-packages")]
    paths = list(dict.fromkeys([os.path.dirname(package), *libraries]))
    # Searching the imports for cycles would be a twentieth of a hook's time.
    return f"import gc, sys; gc.disable(); sys.path += {paths!a}; from {module} import main; main(*sys.argv[1:])"


def _has_commit_checks(project: Project) -> bool:
    """Tells whether any config has a commit-stage check. Worktrees share their hooks, so one is enough."""
    roots = [checkout.path for checkout in worktrees.checkouts(project.repo)]
    contents = {files.read_bytes(f"{root}/{CONFIG_PATH}") for root in roots if not is_landing_worktree(root)}
    contents.add(project.repo.read_file(project.default_ref, CONFIG_PATH))
    for content in contents:
        # Most configs can be ruled out without validating them, which is slow.
        if not content or (b'"commit"' not in content and b"'commit'" not in content):
            continue
        try:
            checks = load(content, CONFIG_PATH, project.cache).checks
        except ConfigError:
            return True
        if any("commit" in check.stages for check in checks.values()):
            return True
    # A package's lock lists the stages of its checks.
    folders = [f"{root}/{PACKAGES_PATH}" for root in roots if os.path.isdir(f"{root}/{PACKAGES_PATH}")]
    locks = [f"{folder}/{name}" for folder in folders for name in files.names_in(folder) if name.endswith(".json")]
    return any(b'"commit"' in (files.read_bytes(lock) or b"").replace(b'"commit":', b"") for lock in locks)
