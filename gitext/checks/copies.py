"""Finds the ignored files that `copy` names in the main checkout, and brings them to another worktree."""

from __future__ import annotations

import os

from gitext import digests, files
from gitext.checks import inputs
from gitext.git import listing, worktrees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitext.config.model import Config
    from gitext.globs import Globs
    from gitext.project import Project

_LARGEST_HASHED = 1 << 20


class Copies:
    def __init__(self, project: Project, config: Config) -> None:
        self.paths: list[str] = []
        self._source = ""
        if config.worktree.copy and (main := worktrees.home(project.repo)).root:
            from gitext.globs import Globs

            self._source = main.root
            globs = Globs(config.worktree.copy, project.cache)
            self.paths = sorted(path for entry in listing.ignored(main) for path in self._matching(entry, globs))

    def digest(self, root: str | None = None) -> str:
        """It changes with the files' content. They may be secrets, so it never goes into a record."""
        return inputs.digest([(path, _version(os.path.join(root or self._source, path))) for path in self.paths])

    def bring_to(self, root: str) -> None:
        """Leaves alone a file that is there already, as the branch may track it."""
        for path in self.paths:
            target = os.path.join(root, path)
            if not os.path.lexists(target) and files.is_within(os.path.realpath(target), os.path.realpath(root)):
                import shutil

                os.makedirs(os.path.dirname(target), exist_ok=True)
                shutil.copy2(os.path.join(self._source, path), target)

    def _matching(self, path: str, globs: Globs) -> Iterator[str]:
        place = os.path.join(self._source, path)
        if os.path.isfile(place):
            if globs.matches(path):
                yield path
            return
        # `**/.env` means the project's own, not those of everything in node_modules.
        wanted = globs.leads_into(path) or (globs.matches(path) and not os.path.islink(place))
        if wanted and os.path.isdir(place) and not os.path.lexists(os.path.join(place, ".git")):
            for name in os.listdir(place):
                yield from self._matching(f"{path}/{name}", globs)


def _version(path: str) -> object:
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    if status.st_size > _LARGEST_HASHED:
        return status.st_size, status.st_mtime_ns
    return digests.sha256(files.read_bytes(path) or b"").hex()
