"""Marks the worktrees that an agent host has asked for. Claude Code refuses to go on once its worktree is gone."""

from __future__ import annotations

import os
import time

from gitext import files
from gitext.project.registry import Worktree
from gitext.workflow.worktrees import trash

REASON = "the agent host that made it removes it"
_FILE = "gitext-host"


def mark(git_dir: str) -> None:
    files.write_atomically(os.path.join(git_dir, _FILE), b"")


def unmark(worktree: Worktree) -> None:
    files.remove(os.path.join(worktree.checkout.git_dir, _FILE))


def is_marked(worktree: Worktree) -> bool:
    return os.path.exists(os.path.join(worktree.checkout.git_dir, _FILE))


def is_in_hosts_use(worktree: Worktree) -> bool:
    """Tells whether the host may still need the worktree. A headless or killed one never says that it is done."""
    try:
        asked = os.path.getmtime(os.path.join(worktree.checkout.git_dir, _FILE))
    except FileNotFoundError:
        return False
    return time.time() - max(asked, worktree.label.kept or 0) < trash.SECONDS
