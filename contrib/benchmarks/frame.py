"""What a benchmark is, how it is timed, and how it is held against its targets."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from contrib.sandbox import Folder, Word

GITEXT = "gitext"
HEADINGS = ("Work", "gitext", "Against", "Theirs", "Ratio", "Target", "Verdict")
Row = tuple[str, ...]


@dataclass
class Round:
    """One turn of one contender. Round 0 warms it up and is not reported."""

    number: int
    seconds: float = 0
    counts: dict[str, int] = field(default_factory=dict)

    @contextmanager
    def timing(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - started


# A contender prepares, does the work inside `with turn.timing()`, and then verifies the outcome.
Contender = Callable[[Round], None]
Results = Mapping[str, Sequence[Round]]


@dataclass(frozen=True)
class Target:
    """A comparison with another contender. With no bound it is only shown, as a floor is."""

    against: str
    faster: float = 0
    at_most: float = 0
    extra_seconds: float = 0
    under_seconds: float = 0


@dataclass(frozen=True)
class Benchmark:
    """`contenders` sets each one up in a sandbox. `counts` are what gitext must count in every round.

    A benchmark that takes minutes has no round 0, and its contenders warm themselves up.
    """

    name: str
    work: str
    contenders: Callable[[Folder], Mapping[str, Contender]]
    targets: Sequence[Target]
    rounds: int
    counts: Mapping[str, int] = field(default_factory=dict)
    has_warm_up_round: bool = True


def running(folder: Folder, *command: Word) -> Contender:
    """The contender that is one command, which must succeed."""

    def contender(turn: Round) -> None:
        with turn.timing():
            folder.run(*command)

    return contender


def measure(contenders: Mapping[str, Contender], rounds: int, *, warm_up: bool = True) -> Results:
    """Contenders take turns, and take turns to go first, so that a slow spell of the machine hits them alike."""
    results: dict[str, list[Round]] = {name: [] for name in contenders}
    names = list(contenders)
    for index, number in enumerate(range(0 if warm_up else 1, rounds + 1)):
        first = index % len(names)
        for name in names[first:] + names[:first]:
            turn = Round(number)
            contenders[name](turn)
            if number:
                results[name].append(turn)
    return results


def rows(benchmark: Benchmark, results: Results) -> list[Row]:
    found = [(benchmark.work, *_comparison(target, results)) for target in benchmark.targets]
    peer = benchmark.targets[0].against
    for name in results[GITEXT][0].counts:
        ours, theirs = _spread(results[GITEXT], name), _spread(results[peer], name)
        wanted = str(benchmark.counts.get(name, ""))
        found.append((f"↳ {name}", ours, theirs and peer, theirs, "", wanted, wanted and _verdict(ours == wanted)))
    return found


def _comparison(target: Target, results: Results) -> Row:
    ours, theirs = (statistics.median(turn.seconds for turn in results[name]) for name in (GITEXT, target.against))
    times = (_duration(ours), target.against, _duration(theirs))
    if target.faster:
        met = theirs / ours >= target.faster
        return (*times, f"{theirs / ours:.2f}x faster", f"{target.faster:g}x faster", _verdict(met))
    if target.extra_seconds:
        extra, allowed = ours - theirs, target.extra_seconds
        return (*times, f"{_duration(extra)} more", f"at most {_duration(allowed)} more", _verdict(extra <= allowed))
    ratio = f"{ours / theirs:.2f}x the time"
    if target.under_seconds:
        return (*times, ratio, f"under {_duration(target.under_seconds)}", _verdict(ours < target.under_seconds))
    if target.at_most:
        return (*times, ratio, f"at most {target.at_most:g}x", _verdict(ours / theirs <= target.at_most))
    return (*times, ratio, "", "")


def _spread(turns: Sequence[Round], name: str) -> str:
    counts = sorted(turn.counts[name] for turn in turns if name in turn.counts)
    if not counts:
        return ""
    return str(counts[0]) if counts[0] == counts[-1] else f"{counts[0]} to {counts[-1]}"


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def _verdict(met: bool) -> str:
    return "met" if met else "short"
