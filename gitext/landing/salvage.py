"""Brings a half-updated checkout to a known state. A file that is neither side's goes to the trash, not away."""

from __future__ import annotations

import os
import shutil

from gitext.git import changes
from gitext.git.switching import HeldIndex
from gitext.landing import obstacles
from gitext.project import Project
from gitext.text import some
from gitext.worktrees import trash


def force(project: Project, index: HeldIndex, source: str, target: str) -> None:
    """Makes each path that differs between the two commits what `target` has, whichever side it is at now."""
    root = index.repo.root or ""
    moved = changes.between(project.repo, source, target)
    present = changes.blob_ids(index.repo, [it.path for it in moved if obstacles.is_regular(f"{root}/{it.path}")])
    folder = trash.folder(project, trash.new_id("checkout.salvaged"), "files")
    saved = []
    for change in moved:
        path = f"{root}/{change.path}"
        if change.path in present and present[change.path] not in (change.old.id, change.new.id):
            os.makedirs(os.path.dirname(f"{folder}/{change.path}"), exist_ok=True)
            shutil.move(path, f"{folder}/{change.path}")
            saved.append(change.path)
        elif change.path in present or _is_own_link(path):
            os.unlink(path)
    if saved:
        project.listener.warn(f"An interrupted landing left {some(saved)} half written or edited. Kept in {folder}")
    # Git writes a file that is missing, so with the index at `source` it writes them all.
    index.begin({change.path: change.old for change in moved})
    index.rehearse(source, target)
    index.switch(source, target)


def _is_own_link(path: str) -> bool:
    folder = os.path.dirname(path)
    return os.path.islink(path) and os.path.realpath(folder) == folder
