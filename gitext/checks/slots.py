"""The cap on how many checks run at once in a repository, across all of gitext's processes."""

from __future__ import annotations

import os

from gitext.locks import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.config.model import Config
    from gitext.project import Project

PARENT_VARIABLE = "GITEXT_CHECKING"
"""Set for a check's processes, to the git directory of the repository in which it holds a slot."""


def parallel_limit(config: Config) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return config.max_parallel_checks or cores or 1


class Slots:
    """The slots that one run holds."""

    def __init__(self, project: Project, config: Config, *, landing: bool = False, waits: bool = True) -> None:
        self._project = project
        self._limit = parallel_limit(config)
        self.landing = landing
        self._held: list[Lock] = []
        self._claim: Lock | None = None
        nested = os.environ.get(PARENT_VARIABLE) == project.repo.common_dir
        self._granted = 1 if nested or not waits else 0

    def hold(self, wanted: int) -> int:
        """Takes or frees slots to get as near to `wanted` as it can without waiting, and says how many it has."""
        while self._held and self._granted + len(self._held) > wanted:
            self._held.pop().release()
        if self._granted + len(self._held) < wanted and (
            self.landing or not self._project.lock("check-slot-wanted").is_taken()
        ):
            for number in range(self._limit):
                slot = self._project.lock(f"check-slot-{number}")
                if self._granted + len(self._held) < min(wanted, self._limit) and slot.acquire(wait=False):
                    self._held.append(slot)
        count = self._granted + len(self._held)
        self._announce(waiting=self.landing and count < min(wanted, self._limit))
        return count

    def _announce(self, *, waiting: bool) -> None:
        if waiting and not self._claim:
            self._claim = self._project.lock("check-slot-wanted")
            self._claim.acquire(shared=True)
        elif self._claim and not waiting:
            self._claim.release()
            self._claim = None

    def __enter__(self) -> Slots:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.hold(0)
