"""Says which paths a commit of the whole work tree would hold."""

from __future__ import annotations

import bisect
import os
from functools import cached_property

from gitext import parallel
from gitext.git.changes import GITLINK
from gitext.git.ignoring import is_ignored
from gitext.git.repository import Repository


class Visible:
    """It looks at a file on disk only when it is asked about that one."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        untracked = parallel.start(lambda: self._listed("--others", "--exclude-standard"))
        self.candidates = sorted([*self._listed(), *untracked()])
        """The files, and the tracked ones that have been deleted."""

    def add(self, path: str) -> None:
        """For a file that has just been written."""
        if self._first_from(path) != path and not is_ignored(self._repo, path):
            bisect.insort(self.candidates, path)

    def has_file(self, path: str) -> bool:
        """A submodule counts as a file."""
        return self._first_from(path) == path and self._is_there(path)

    def has_folder(self, path: str) -> bool:
        # The next character after a slash is 0.
        below = range(*(bisect.bisect_left(self.candidates, path + ending) for ending in "/0"))
        return any(self._is_there(self.candidates[position]) for position in below)

    def is_submodule(self, path: str) -> bool:
        return self.has_file(path) and not os.path.isfile(f"{self._repo.root}/{path}") and path in self._submodules

    def _first_from(self, path: str) -> str | None:
        position = bisect.bisect_left(self.candidates, path)
        return self.candidates[position] if position < len(self.candidates) else None

    def _is_there(self, path: str) -> bool:
        return os.path.lexists(f"{self._repo.root}/{path}") or path not in self._deleted

    @cached_property
    def _deleted(self) -> set[str]:
        """Git does not call a file deleted if it is merely outside a sparse checkout."""
        return set(self._listed("--deleted"))

    @cached_property
    def _submodules(self) -> set[str]:
        return {row.partition("\t")[2] for row in self._listed("--stage") if row.startswith(GITLINK)}

    def _listed(self, *options: str) -> list[str]:
        return self._repo.run("ls-files", "-z", *options).fields
