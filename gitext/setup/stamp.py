"""The stamp notes how the hooks were installed, and its file time tells whether anything has changed since."""

from __future__ import annotations

import os
import sys
from typing import Literal

import gitext
from gitext.project import state_files
from gitext.project.config.loading import CONFIG_PATH, PACKAGES_PATH
from gitext.project.project import Project
from gitext.value import Value

# Each has a script in sh/ and a module in gitext/githooks/.
EVENTS = ("commit-msg", "pre-commit", "pre-push", "reference-transaction")
SERVER_EVENT = "pre-receive"

PACKAGE = os.path.dirname(os.path.abspath(gitext.__file__))
SH_FOLDER = os.path.join(PACKAGE, "setup", "sh")
# As deep as `hooks`, so that a hook keeps its own name and its relative links.
KEPT_FOLDER = "hooks.before-gitext"

HookMethod = Literal["config", "files", "redirect"]


class Installation(Value):
    """How the hooks are connected to git. `other_hooks` is the folder of the hooks that run beside ours."""

    method: HookMethod
    events: tuple[str, ...]
    default_branch: str
    other_hooks: str
    common_dir: str
    is_only_ref_hook: bool = False
    """Whether no other tool's hook file runs with ours at a ref transaction."""
    python: str = sys.executable
    package: str = PACKAGE

    @property
    def other_hooks_note(self) -> str:
        note = f"The hooks in {self.other_hooks} (core.hooksPath) run too. gitext writes nothing there."
        return note if self.other_hooks and self.method != "files" else ""

    @property
    def is_from_another_gitext(self) -> bool:
        """Whether the hooks start another copy of gitext, which still exists."""
        return self.package != PACKAGE and os.path.exists(self.python) and os.path.exists(f"{self.package}/__init__.py")


def _stamp_path(project: Project) -> str:
    return project.state("shims", "installed")


def read(project: Project) -> Installation | None:
    """Returns the installation that the stamp notes, or None if `init` has not run here."""
    installed = state_files.load(_stamp_path(project), Installation)
    if installed is None and os.path.exists(_stamp_path(project)):
        return _reconstruct(project)
    return installed


def _reconstruct(project: Project) -> Installation:
    """Guesses what a stamp that cannot be read said. The guess is never current, so the hooks get written again."""
    return Installation(
        method="config" if "hook.gitext-commit-msg.command" in project.repo.settings else "files",
        events=tuple(event for event in EVENTS if os.path.exists(project.state("shims", event))),
        default_branch=project.default_branch,
        other_hooks="",
        common_dir="",
    )


def write(project: Project, installed: Installation) -> None:
    """Saves the stamp, dated like the newest of the files that the hooks depend on."""
    state_files.save(_stamp_path(project), installed)
    # Not the present time: a change in this tick of the clock would be missed, and a file dated in the future
    # would look changed to every hook until that day.
    newest = max(_read_change_time(path) for path in _list_watched_paths(project, installed))
    os.utime(_stamp_path(project), ns=(newest, newest))


def is_current(project: Project, installed: Installation) -> bool:
    """Tells whether nothing that the hooks depend on has changed since the stamp was written."""
    if (installed.common_dir, installed.package) != (project.repo.common_dir, PACKAGE):
        return False
    stamped = os.stat(_stamp_path(project)).st_mtime_ns
    unchanged = all(_read_change_time(path) <= stamped for path in _list_watched_paths(project, installed))
    return unchanged and os.path.exists(installed.python)


def _list_watched_paths(project: Project, installed: Installation) -> list[str]:
    common_dir = project.repo.common_dir
    hook_folders = (f"{common_dir}/hooks", f"{common_dir}/{KEPT_FOLDER}", project.state("redirect"), SH_FOLDER)
    checkout = (CONFIG_PATH, PACKAGES_PATH, ".husky") if project.repo.root else ()
    return [
        gitext.__file__,
        f"{common_dir}/config",
        f"{common_dir}/refs/remotes/origin/HEAD",
        project.state("default-branch"),
        # The main checkout's config may be the local one, which serves every worktree.
        f"{os.path.dirname(common_dir)}/{CONFIG_PATH}",
        os.path.expanduser("~/.gitconfig"),
        os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git", "config"),
        *(f"{project.repo.root}/{name}" for name in checkout),
        *hook_folders,
        *(f"{folder}/{event}" for folder in hook_folders for event in installed.events),
    ]


def _read_change_time(path: str) -> int:
    try:
        status = os.stat(path)
    except OSError:
        return 0
    # Installers and `chmod` leave the modification time as it was.
    return max(status.st_mtime_ns, status.st_ctime_ns)
