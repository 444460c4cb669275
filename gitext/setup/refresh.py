"""Brings installed hooks up to date, at the cost of a few `stat` calls when nothing has changed."""

from __future__ import annotations

import os

from gitext.errors import GitextError
from gitext.git.hooks import NO_GUARD_IN_CONFIG
from gitext.git.refs import HEADS
from gitext.git.repository import NO_HOOK_FILES, OwnHook
from gitext.project.project import Project
from gitext.setup import hooks, stamp


def refresh_hooks(project: Project) -> None:
    """Rewrites the hooks if the config, the default branch, gitext itself or another tool's hooks have changed.

    It never installs them where they were not installed.
    """
    installed = stamp.read(project)
    if installed and stamp.is_current(project, installed):
        project.repo.own_hook = _describe_own_hook(installed)
        return
    # A second copy of gitext, perhaps in a worktree's own environment, may be gone tomorrow. Only `init` picks it.
    if installed is None or installed.is_from_another_gitext:
        return

    # A container with a gitext of its own must not point the host's hooks at a program that the host lacks.
    if installed.package != stamp.PACKAGE and installed.common_dir not in ("", project.repo.common_dir):
        return

    # A sandbox can make the git directory read-only.
    if not os.access(project.state("shims"), os.W_OK):
        return

    lock = project.lock("install")
    try:
        if lock.acquire(wait=False) and stamp.read(project):
            # Hook files also serve an older git, such as an editor's own, so an upgrade of git leaves them.
            hooks.connect(project, hooks.plan_installation(project, allow_config_hooks=installed.method == "config"))
    except (OSError, GitextError) as error:
        project.listener.warn(f"gitext's hooks could not be brought up to date ({error}). Run: git repo doctor --fix")
    finally:
        lock.release()


def _describe_own_hook(installed: stamp.Installation) -> OwnHook:
    """Says how gitext can switch off its own reference-transaction hook when it moves a ref itself.

    Two starts of the shim are more than half of a ref's move. Another tool's hook is never switched off.
    """
    guarded = HEADS + installed.default_branch
    if installed.method == "config":
        return OwnHook(guarded=guarded, off=NO_GUARD_IN_CONFIG)
    return OwnHook(guarded=guarded, off=NO_HOOK_FILES if installed.is_only_ref_hook else (), is_a_file=True)
