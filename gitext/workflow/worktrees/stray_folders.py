"""Finds the folders that lie among the worktrees and are none, such as one that a server made again after a removal."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from gitext import files
from gitext.git import linked_worktrees, worktrees
from gitext.project import registry, worktree_folders
from gitext.project.project import Project
from gitext.workflow.worktrees import trash


def find_strays(project: Project) -> list[str]:
    """Lists the stray folders. Where others may keep things too, only the place of a former worktree counts."""
    paths = (*worktrees.paths(project.repo), *(worktree.path for worktree in registry.list_managed(project)))
    live = {os.path.realpath(path) for path in paths}
    private = map(os.path.realpath, worktree_folders.list_private(project))
    strays = {stray for folder in private for stray in _search(project, folder, live)}
    former = {entry.path for entry in trash.list_entries(project) if entry.state == "kept"}
    known = [os.path.realpath(folder) for folder in worktree_folders.list_known(project)]
    for path in sorted(former):
        is_covered = any(files.is_within(path, stray) for stray in strays)
        if not is_covered and any(files.is_within(path, folder) for folder in known):
            strays.update(_judge(project, path, live))
    return sorted(strays)


def delete_empty_strays(project: Project) -> None:
    """Deletes the stray folders that hold no file. Any other may hold the only copy of someone's work."""
    with project.registry_lock():
        for stray in filter(is_empty, find_strays(project)):
            for folder, _, _ in os.walk(stray, topdown=False):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)


def is_empty(path: str) -> bool:
    """Says whether the folder holds nothing but folders. A link is something, and so is what cannot be read."""
    try:
        with os.scandir(path) as entries:
            return all(entry.is_dir(follow_symlinks=False) and is_empty(entry.path) for entry in entries)
    except OSError:
        return False


def _search(project: Project, folder: str, live: set[str]) -> Iterator[str]:
    for name in files.names_in(folder) if os.path.isdir(folder) else ():
        yield from _judge(project, os.path.join(folder, name), live)


def _judge(project: Project, path: str, live: set[str]) -> Iterator[str]:
    """Yields the folder if it is stray, or the strays in it if the slash in a worktree's name has made it."""
    if path in live or os.path.islink(path) or not os.path.isdir(path) or not os.access(path, os.R_OK | os.X_OK):
        return
    if os.path.isdir(f"{path}/.git") or linked_worktrees.is_foreign(project.repo, path):
        return
    if registry.holds_worktrees(path):
        yield from _search(project, path, live)
    else:
        yield path
