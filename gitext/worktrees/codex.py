"""Lets Codex's hooks run in a linked worktree."""

from __future__ import annotations

import os

from gitext.git import worktrees
from gitext.project import Project


def let_hooks_run(project: Project, path: str) -> None:
    """Codex runs the main checkout's hooks only in a worktree that has a `.codex` folder. Git ignores an empty one."""
    root = worktrees.main_root(project.repo)
    if root and os.path.isfile(f"{root}/.codex/hooks.json") and not os.path.lexists(f"{path}/.codex"):
        os.makedirs(f"{path}/.codex", exist_ok=True)
