"""Finds the first branch of a batch at which the checks fail."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def first_failure(size: int, width: int, passes: Callable[[list[int]], list[bool]]) -> int:
    """The length of a failing prefix whose predecessor passes, or 1. The whole batch is known to fail.

    `passes` checks up to `width` prefixes at once, so each round leaves one in `width + 1` of the suspects.
    """
    good, bad = 0, size
    while bad - good > 1:
        parts = min(width + 1, bad - good)
        lengths = [good + (bad - good) * part // parts for part in range(1, parts)]
        verdicts = dict(zip(lengths, passes(lengths), strict=True))
        # A passing prefix can land even if a shorter one fails, since a later branch repaired that.
        good = max((length for length, passed in verdicts.items() if passed), default=good)
        bad = min((length for length, passed in verdicts.items() if not passed and length > good), default=bad)
    return bad
