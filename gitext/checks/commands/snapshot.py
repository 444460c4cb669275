"""Tells whether a checkout changed while a command ran."""

from __future__ import annotations

from gitext.git import snapshots, trees
from gitext.git.repository import Repository
from gitext.text import some


class Snapshot:
    def __init__(self, repo: Repository) -> None:
        # Few commands ask for one, and this brings tempfile and shutil.

        self._repo = repo
        self._head = repo.resolve("HEAD")
        self._files = snapshots.on_disk(repo)

    def staleness(self, name: str) -> str:
        """Why the command's result no longer holds, or "" if it does."""
        changed = trees.differing_paths(self._files, snapshots.on_disk(self._repo))
        if self._repo.resolve("HEAD") != self._head:
            changed.insert(0, "HEAD")
        return f"The result of {name} is stale: {some(changed)} changed while it ran." if changed else ""
