"""Keeps the runs of one check apart, as they may use the same port, database or folder."""

from __future__ import annotations

from gitext import locks
from gitext.checks import inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.project import Project

IN_PLACE, GATE, LANDING = range(3)
"""Who asks, from the lowest priority to the highest. Runs in place may overlap each other, as no gate trusts them."""


class Turn:
    """One run's right to start a check, across all of gitext's processes."""

    def __init__(self, project: Project, check: str, rank: int) -> None:
        name = f"check-turns/{inputs.digest(check)[:16]}"
        self._rank = rank
        self._lock = project.lock(name)
        self._claims = {asker: project.lock(f"{name}-wanted-{asker}") for asker in (GATE, LANDING)}
        self._claimed: locks.Lock | None = None

    def take(self) -> bool:
        """Never waits. If it is not this run's turn yet, those of a lower rank stand back until `release`."""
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
