"""Does the same work on many items side by side, where most of that work is waiting for git."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    Item = TypeVar("Item")
    Result = TypeVar("Result")

# Importing the pool takes as long as this many quick git commands.
_WORTH_A_POOL = 4


def each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    if len(items) < _WORTH_A_POOL:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(2 * (os.cpu_count() or 1)) as pool:
        return list(pool.map(work, items))
