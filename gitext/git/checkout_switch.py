"""Moves a checkout's files from one commit to another while holding its index, in a way that survives a crash.

Git's own `index.lock` does not say who took it. Ours does, so a later run can tell a dead landing's lock from a
living `git commit`'s. Git works on a private copy of the index, which replaces the real one when the files are done.
"""

from __future__ import annotations

import itertools
import os
import time
from collections.abc import Mapping

from gitext import files
from gitext.errors import EnvironmentFailure
from gitext.git import index
from gitext.git.diffs import TreeEntry
from gitext.git.process import as_fields
from gitext.git.repository import READ_TREE, Repository

_MARK = b"gitext is updating this checkout. If it was killed, run: git ext doctor --fix\n"
_PATIENCE_SECONDS = 5


class HeldIndex:
    """While this is entered, no other git command can stage or commit in the checkout."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._index = os.path.join(repo.git_dir, "index")
        self._lock = f"{self._index}.lock"
        self._copy = os.path.join(repo.git_dir, "gitext-index")
        self._env = {"GIT_INDEX_FILE": self._copy}

    @property
    def is_ours(self) -> bool:
        return files.read_bytes(self._lock) == _MARK

    def __enter__(self) -> HeldIndex:
        """Takes the lock, or takes it over from a dead landing. Call it only under the landing lock."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._try_to_lock():
            if time.monotonic() > deadline:
                raise EnvironmentFailure(
                    "CHECKOUT_BUSY",
                    f"Another git command holds the index of {self.repo.root}.",
                    remediation=f"Run this again when it is done. If none is running, delete {self._lock}",
                    retryable=True,
                )
            time.sleep(0.05)
        files.remove(self._copy)
        return self

    def __exit__(self, *_exception: object) -> None:
        files.remove(self._copy)
        files.remove(self._lock)

    def _try_to_lock(self) -> bool:
        try:
            files.create(self._lock, _MARK)
        except FileExistsError:
            return self.is_ours
        return True

    def begin(self, entries: Mapping[str, TreeEntry] | None = None) -> None:
        """Starts from the real index, with `entries` set in it."""
        files.remove(f"{self._copy}.lock")
        files.remove(self._copy)
        index.copy_index(self._index, self._copy)
        if entries:
            # Removals go first, to make room for a file that replaces a folder.
            ordered = sorted(entries.items(), key=lambda item: item[1].mode)
            lines = as_fields(f"{entry.mode} {entry.id}\t{path}" for path, entry in ordered)
            self.repo.run("update-index", "-z", "--index-info", stdin=lines, env=self._env)

    def rehearse(self, old: str, new: str) -> None:
        """Raises GitError where `switch` would refuse, and changes no file."""
        if self._read_tree("--dry-run", old, new, ok=(0, 128)):
            # A file that was only touched looks edited until the index is refreshed.
            self.repo.run("update-index", "-q", "--refresh", env=self._env, ok=(0, 1))
            self._read_tree("--dry-run", old, new)

    def switch(self, *trees: str) -> None:
        """Goes from the first tree through each of the others."""
        for old, new in itertools.pairwise(trees):
            self._read_tree(old, new)
        os.replace(self._copy, self._index)

    def _read_tree(self, *arguments: str, ok: tuple[int, ...] = (0,)) -> int:
        return self.repo.run(*READ_TREE, "-m", "-u", "--no-recurse-submodules", *arguments, env=self._env, ok=ok).status
