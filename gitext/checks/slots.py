"""Decides when a check may start, across all of gitext's processes.

Slots cap how many checks run at once in a repository. Turns keep the runs of one check apart, as they may use the same
port, database or folder.
"""

from __future__ import annotations

import os

from gitext.checks import inputs
from gitext.locks import Lock
from gitext.project.config.model import Config
from gitext.project.project import Project

PARENT_VARIABLE = "GITEXT_CHECKING"
"""Set for a check's processes, to the git directory of the repository in which it holds a slot."""

IN_PLACE, GATE, LANDING = range(3)
"""Who asks, from the lowest priority to the highest. Runs in place may overlap each other, as no gate trusts them."""


def parallel_limit(config: Config) -> int:
    """Returns how many checks may run at once: the config's number, or one for each core."""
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
        """Tells other processes whether a landing is waiting for a slot, so that they take no new ones."""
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


class Turn:
    """One run's right to start a check, across all of gitext's processes."""

    def __init__(self, project: Project, check: str, rank: int) -> None:
        name = f"check-turns/{inputs.digest(check)[:16]}"
        self._rank = rank
        self._lock = project.lock(name)
        self._claims = {asker: project.lock(f"{name}-wanted-{asker}") for asker in (GATE, LANDING)}
        self._claimed: Lock | None = None

    def take(self) -> bool:
        """Takes the turn if it is free, without waiting. If not, runs of a lower rank stand back until `release`."""
        outranked = any(claim.is_taken() for asker, claim in self._claims.items() if asker > self._rank)
        if not outranked and self._lock.acquire(wait=False, shared=self._rank == IN_PLACE):
            self._withdraw()
            return True
        if self._rank in self._claims and not self._claimed:
            self._claimed = self._claims[self._rank]
            self._claimed.acquire(shared=True)
        return False

    def release(self) -> None:
        self._withdraw()
        self._lock.release()

    def _withdraw(self) -> None:
        if self._claimed:
            self._claimed.release()
            self._claimed = None
