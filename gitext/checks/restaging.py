"""Puts a repair into the commit that is being made, and into the files on disk beside their unstaged edits.

The files go first and the index last. After a kill in between, the next commit makes the same repair, finds it on disk
already and stages it.
"""

from __future__ import annotations

import os
import time

from gitext import files
from gitext.checks.repairs import Repair, name_paths
from gitext.errors import NoAnswer
from gitext.git import index, work_tree_patches
from gitext.git.work_tree_patches import PatchedFile
from gitext.project.project import Project

_KEPT_SECONDS = 14 * 24 * 3600


def apply(project: Project, repair: Repair, index_file: str) -> None:
    """Stages the repair in the commit's index, and tells the user. It raises if that index has changed meanwhile."""
    repo = project.repo
    if index.write_tree(repo, index_file) != repair.staged:
        raise NoAnswer(
            "CHECK_STALE",
            "What is staged changed while the fixers ran, so nothing was repaired or committed.",
            remediation="Run the same command again.",
            retryable=True,
        )
    left_alone = _update_files(project, repair)
    for each_index in index.list_indexes_of_commit(repo, index_file):
        index.swap_content(repo, each_index, repair.staged, repair.tree)

    project.listener.report(f"Repaired and staged: {name_paths([change.path for change in repair.changes])}")
    project.listener.report(f"To see the repair: git diff {repair.staged[:12]} {repair.tree[:12]}")
    if left_alone:
        project.listener.warn(
            f"The repair is staged, but not on disk in {name_paths(left_alone)}, where it overlaps unstaged edits. "
            "Those are as you left them."
        )


def _update_files(project: Project, repair: Repair) -> list[str]:
    """Writes the repair into the files on disk, and returns the paths that cannot take it."""
    root = project.repo.root
    assert root
    files.expire(project.state("repaired"), time.time() - _KEPT_SECONDS)
    originals = project.state("repaired", f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}")
    files.remove_drafts(*(os.path.join(root, change.path) for change in repair.changes))
    patched_files = work_tree_patches.patch_files(project.repo, repair.changes)
    return [patched.path for patched in patched_files if not _replace_file(root, patched, originals)]


def _replace_file(root: str, patched: PatchedFile, originals: str) -> bool:
    """Replaces a file and keeps the original. Returns False if the repair does not fit what the file now holds."""
    if patched.after is None:
        return False
    if patched.after == patched.before:
        return True
    place = os.path.join(root, patched.path)
    files.make_folder(os.path.dirname(originals))
    os.makedirs(originals, mode=0o700, exist_ok=True)
    files.write_atomically(os.path.join(originals, patched.path), patched.before)
    if files.read_bytes(place) != patched.before:
        return False
    files.rewrite(place, patched.after)
    return True
