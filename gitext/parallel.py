"""Does work side by side, where most of that work is waiting for git.

`concurrent.futures` imports `logging`, which takes as long as four quick git commands.
"""

from __future__ import annotations

import _thread
import os
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def start(work: Callable[[], Result]) -> Callable[[], Result]:
    """Starts the work in a thread. The function that it gives waits, and returns or raises as the work did."""
    results: list[Result] = []
    failures: list[BaseException] = []
    running = _thread.allocate_lock()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as failure:
            failures.append(failure)
        finally:
            running.release()

    def wait() -> Result:
        with running:
            if failures:
                raise failures[0]
            return results[0]

    running.acquire()
    _thread.start_new_thread(run, ())
    return wait


def import_meanwhile(*modules: str) -> None:
    """For modules that are likely to be needed once git has answered. Their own import then finds them ready."""
    start(lambda: [__import__(module) for module in modules])


def together(*works: Callable[[], Result]) -> list[Result]:
    return each(lambda work: work(), works)


def each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The results in order. After a failure no more is started, and it is raised once all the work has ended."""
    waiting = list(enumerate(items))[::-1]
    results: dict[int, Result] = {}
    failures: dict[int, BaseException] = {}

    def take_turns() -> None:
        while not failures:
            try:
                position, item = waiting.pop()
            except IndexError:
                return
            try:
                results[position] = work(item)
            except BaseException as failure:
                failures[position] = failure

    others = [start(take_turns) for _ in range(min(len(items), 2 * (os.cpu_count() or 1)) - 1)]
    take_turns()
    for wait in others:
        wait()
    if failures:
        # Ctrl-C also ends the other threads' gits, and their failures would hide it.
        interrupts = (failure for failure in failures.values() if isinstance(failure, KeyboardInterrupt))
        raise next(interrupts, failures[min(failures)])
    return [results[position] for position in range(len(items))]
