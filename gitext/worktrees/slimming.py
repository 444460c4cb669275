"""Deletes from a trashed worktree what can be had again: files that git can restore, and caches."""

from __future__ import annotations

import os

from gitext import files, parallel
from gitext.git.linked import TrackedFiles

_CACHE_FOLDERS = ("__pycache__", "node_modules")

# Cargo, pytest, mypy, ruff and uv tag their caches (https://bford.info/cachedir/); a virtual environment has the other.
_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")


def slim(root: str, tracked: TrackedFiles) -> None:
    # A cache-like folder with tracked files in it, or above one, is the project's own.
    own_folders = set()
    for path in {path.rpartition("/")[0] for paths in (tracked.restorable, tracked.others) for path in paths}:
        while path and path not in own_folders:
            own_folders.add(path)
            path = os.path.dirname(path)
    found = _Rebuildable(tracked, own_folders)
    found.search(root, "")
    # Deleting is the system's work, which several cores do at once.
    parallel.each(lambda folder: _unlink_all(folder, found.files[folder]), list(found.files))
    parallel.each(files.delete, found.caches)
    for folder in found.own_folders:
        if not os.listdir(folder):
            os.rmdir(folder)


class _Rebuildable:
    def __init__(self, tracked: TrackedFiles, own_folders: set[str]) -> None:
        self._restorable = tracked.restorable
        self._own = own_folders
        self.files: dict[str, list[str]] = {}
        self.caches: list[str] = []
        self.own_folders: list[str] = []
        """Each comes after those in it."""

    def search(self, folder: str, prefix: str) -> None:
        entries = list(os.scandir(folder))
        names = (entry.name for entry in entries if not entry.is_dir(follow_symlinks=False))
        self.files[folder] = [name for name in names if prefix + name in self._restorable]
        for entry in (entry for entry in entries if entry.is_dir(follow_symlinks=False)):
            path = prefix + entry.name
            if os.path.lexists(os.path.join(entry.path, ".git")):
                # A submodule or a nested clone: its files are not this repository's to restore.
                continue
            if path not in self._own and _is_cache(entry):
                self.caches.append(entry.path)
            elif os.access(entry.path, os.R_OK | os.W_OK | os.X_OK):
                self.search(entry.path, f"{path}/")
                if path in self._own:
                    self.own_folders.append(entry.path)


def _unlink_all(folder: str, names: list[str]) -> None:
    """From an open folder, the system need not walk the whole path for each file."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        for name in names:
            os.unlink(name, dir_fd=descriptor)
    finally:
        os.close(descriptor)


def _is_cache(entry: os.DirEntry[str]) -> bool:
    return entry.name in _CACHE_FOLDERS or any(os.path.isfile(os.path.join(entry.path, mark)) for mark in _CACHE_MARKS)
