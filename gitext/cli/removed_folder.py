"""Recognises a command that was typed in a worktree which a clean-up has taken away, and finds the way back."""

from __future__ import annotations

import os

from gitext.errors import EnvironmentFailure
from gitext.git import worktrees
from gitext.git.repository import Repository
from gitext.text import shell_word


def explain(failure: EnvironmentFailure) -> EnvironmentFailure:
    """Rewords git's failure to open a repository, if the cause is that the current folder was removed."""
    try:
        # A shell stays in its folder when that is moved, and so ends up in the trash.
        common_dir, is_in_trash, _ = os.getcwd().rpartition("/gitext/trash/")
    except FileNotFoundError:
        home = _find_home_above(os.environ.get("PWD", ""))
    else:
        if not is_in_trash:
            return failure
        home = _find_home_above(common_dir)
    return failure.replace(
        message="This folder is gone, as a worktree is once it has been finished or removed.",
        details=[],
        remediation=f"cd {shell_word(home)}" if home else "Change into your repository's main checkout.",
    )


def _find_home_above(path: str) -> str | None:
    """Finds the main checkout of the repository that holds the nearest folder at or above the path."""
    if not os.path.isabs(path):
        return None
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    try:
        return find_home(Repository.discover(path))
    except EnvironmentFailure:
        return None


def find_home(repo: Repository) -> str:
    return worktrees.main_root(repo) or repo.common_dir
