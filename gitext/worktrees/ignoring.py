"""Keeps the worktrees' folder out of `git status`.

Unlike a `.gitignore`, `info/exclude` needs no commit and holds on every branch, and tools that read the ignore files
of parent folders do not take it to cover what is inside a worktree.
"""

from __future__ import annotations

import os

from gitext import files
from gitext.git.worktrees import checkouts
from gitext.project import Project
from gitext.worktrees.registry import FOLDER, label_of

# With a trailing slash it would not match a link to a folder on another disk.
_PATTERN = f"/{FOLDER}\n".encode()


def ignore_folder(project: Project) -> None:
    content = files.read_bytes(_exclude_file(project)) or b""
    if _PATTERN not in content.splitlines(keepends=True):
        separator = b"\n" if content and not content.endswith(b"\n") else b""
        files.write_atomically(_exclude_file(project), content + separator + _PATTERN)


def stop_ignoring_folder(project: Project) -> None:
    """It stays ignored while it may hold a worktree."""
    lines = (files.read_bytes(_exclude_file(project)) or b"").splitlines(keepends=True)
    in_use = any(f"/{FOLDER}/" in each.path or label_of(each.git_dir) for each in checkouts(project.repo))
    if _PATTERN in lines and not in_use:
        files.write_atomically(_exclude_file(project), b"".join(line for line in lines if line != _PATTERN))


def _exclude_file(project: Project) -> str:
    return os.path.realpath(os.path.join(project.repo.common_dir, "info", "exclude"))
