"""Brings installed hooks up to date, at the cost of a few `stat` calls when nothing has changed."""

from __future__ import annotations

import os

from gitext.errors import GitextError
from gitext.install import stamp
from gitext.project import Project


def refresh(project: Project) -> None:
    """Follows the config, the default branch, gitext itself and other tools' hooks. It never installs afresh."""
    installed = stamp.read(project)
    # A second copy of gitext, perhaps in a worktree's own environment, may be gone tomorrow. Only `init` picks it.
    if installed is None or stamp.is_current(project, installed) or installed.is_from_another_gitext:
        return

    # A sandbox can make the git directory read-only.
    if not os.access(project.state("shims"), os.W_OK):
        return

    from gitext.install import hooks

    lock = project.lock("install")
    try:
        if lock.acquire(wait=False) and stamp.read(project):
            # Hook files also serve an older git, such as an editor's own, so an upgrade of git leaves them.
            hooks.connect(project, hooks.plan(project, allow_config_hooks=installed.method == "config"))
    except (OSError, GitextError) as error:
        project.listener.warn(f"gitext's hooks could not be brought up to date ({error}). Run: git repo doctor --fix")
    finally:
        lock.release()
