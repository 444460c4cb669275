"""Orders the runs of a benchmark, so that a machine whose speed drifts treats all candidates alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import Literal

from gitext.checks.bench.metrics import Sample
from gitext.value import Value


class Entrant(Value):
    """One candidate in one of the two checkouts."""

    candidate: str
    side: Literal["here", "against"]


Round = dict[Entrant, Sample]
"""One run of each entrant."""


def run_round(entrants: Sequence[Entrant], measure: Callable[[Entrant], Sample], chance: Random) -> Round:
    """Measures each entrant once, in a random order in which a candidate's two sides follow each other.

    The test in `slowdown` relies on the draw: whatever the machine does, either side is as likely to suffer from it.
    """
    shuffled = chance.sample(entrants, len(entrants))
    candidates = [entrant.candidate for entrant in shuffled]
    ordered = sorted(shuffled, key=lambda entrant: candidates.index(entrant.candidate))
    return {entrant: measure(entrant) for entrant in ordered}
