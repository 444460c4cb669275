"""Connects the shims to git in the way that suits this git and this repository, and disconnects them."""

from __future__ import annotations

import os

from gitext import files
from gitext.git import hooks, worktrees
from gitext.project.project import Project
from gitext.setup import hook_files, redirect, shims, stamp
from gitext.setup.stamp import Installation

# Relative to the repository's config file, which includes it.
_INCLUDE = "gitext/hooks.gitconfig"


def plan_installation(project: Project, *, allow_config_hooks: bool = True) -> Installation:
    """Chooses the hooks to install and the way to connect them, and changes nothing."""
    repo = project.repo
    other_paths = [path for path in hooks.hooks_paths(repo) if not path.endswith(redirect.FOLDER)]
    usual_folder = os.path.join(repo.common_dir, "hooks")
    other_hooks = other_paths[-1] if other_paths else ""
    # husky will set core.hooksPath at the next `npm install`, and that would silence `.git/hooks`.
    root = worktrees.main_root(repo)
    expects_husky = root is not None and os.path.isdir(os.path.join(root, ".husky"))

    method: stamp.HookMethod
    if allow_config_hooks and repo.version >= hooks.CONFIG_HOOKS_SINCE:
        method = "config"
    elif other_hooks not in ("", usual_folder) or expects_husky or os.path.islink(usual_folder):
        method = "redirect"
    else:
        method = "files"
    return Installation(
        method=method,
        events=shims.choose_events(project),
        default_branch=project.default_branch,
        other_hooks=other_hooks,
        common_dir=repo.common_dir,
    )


def connect(project: Project, installed: Installation) -> None:
    """Writes the shims and connects them to git. The caller holds the "install" lock.

    After a crash at any point, it can be run again.
    """
    shims.write_if_changed(project.state("default-branch"), f"{installed.default_branch}\n")
    shims.write_shims(project, installed)
    if installed.method == "files":
        hook_files.place_stubs(project.repo.common_dir, installed.events, project.listener.warn)
        _remove_included_config(project)
    elif installed.method == "config":
        _include_config(project, "".join(map(_render_config_hook, installed.events)))
    else:
        _include_config(project, redirect.write_folder(project, installed))

    if installed.method != "files":
        _remove_hook_files(project)
    if installed.method != "redirect":
        redirect.remove_folder(project)
    is_alone = installed.method == "files" and hook_files.runs_alone(project.repo.common_dir, "reference-transaction")
    stamp.write(project, installed.replace(is_only_ref_hook=is_alone))


def disconnect(project: Project) -> None:
    """Removes the shims, and gives other tools' hooks their places back."""
    _remove_included_config(project)
    _remove_hook_files(project)
    redirect.remove_folder(project)
    for name in files.names_in(project.state("shims")):
        files.remove(project.state("shims", name))


def is_connected(project: Project, installed: Installation, event: str) -> bool:
    """Tells whether git would reach the shim before any hook of another tool that does not call it."""
    repo = project.repo
    if not os.path.exists(project.state("shims", event)):
        return False
    if installed.method == "config":
        return repo.version >= hooks.CONFIG_HOOKS_SINCE and f"hook.gitext-{event}.command" in repo.settings
    if installed.method == "redirect":
        return repo.setting("core.hookspath").endswith(redirect.FOLDER) and redirect.is_placed(project, event)
    in_usual_folder = repo.setting("core.hookspath") in ("", os.path.join(repo.common_dir, "hooks"))
    return in_usual_folder and hook_files.is_placed(repo.common_dir, event)


def _remove_hook_files(project: Project) -> None:
    hook_files.place_stubs(project.repo.common_dir, (), project.listener.warn)


def _render_config_hook(event: str) -> str:
    lines = shims.read_sh("config-hook.sh", event).splitlines()
    command = "; ".join(line for line in lines if not line.startswith("#"))
    return f'[hook "gitext-{event}"]\nevent = {event}\ncommand = {hooks.quote_config_value(command)}\n'


def _include_config(project: Project, config: str) -> None:
    """Writes gitext's git config, and has the repository's config include it.

    An included file comes after the `[core]` section, so it wins however often husky sets core.hooksPath there.
    """
    shims.write_if_changed(os.path.join(project.repo.common_dir, _INCLUDE), config)
    # Git refuses every command while a file that its config includes is damaged.
    files.flush(os.path.join(project.repo.common_dir, _INCLUDE))
    if _INCLUDE not in project.repo.settings.get("include.path", []):
        hooks.add_include(project.repo, _INCLUDE)
    project.repo.forget_settings()


def _remove_included_config(project: Project) -> None:
    if _INCLUDE in project.repo.settings.get("include.path", []):
        hooks.remove_include(project.repo, _INCLUDE)
    files.remove(os.path.join(project.repo.common_dir, _INCLUDE))
