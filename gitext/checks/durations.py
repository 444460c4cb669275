"""Remembers how long each check's latest passes took."""

from __future__ import annotations

from gitext.checks import inputs
from gitext.checks.results import CheckResult
from gitext.project import state_files
from gitext.project.project import Project
from gitext.value import Value

_KEPT_PASSES = 5


class Durations(Value):
    """The seconds of one check's latest passes, oldest first."""

    definition: str
    in_gates: tuple[float, ...] = ()
    in_place: tuple[float, ...] = ()
    """Caches in a user's checkout can make these far shorter, so they count only until a gate has passed."""
    retest_starts: tuple[float, ...] = ()
    """What the latest retests took besides their tests."""


def usual_seconds(project: Project, name: str) -> float | None:
    """Returns the median time of the check's latest passes, or None if it has not passed in this clone."""
    known = state_files.load(_locate(project, name), Durations)
    seconds = known and (known.in_gates or known.in_place)
    return _median(seconds) if seconds else None


def is_timed_cold(project: Project, name: str) -> bool:
    """Says whether the check has passed too few gates for the median to leave out its first run, with cold caches."""
    known = state_files.load(_locate(project, name), Durations)
    return known is not None and 0 < len(known.in_gates) < 3


def usual_start_of_retest(project: Project, name: str) -> float:
    """Returns how long the check's `retest` takes besides its tests, or 0 if it has never run."""
    known = state_files.load(_locate(project, name), Durations)
    return _median(known.retest_starts) if known and known.retest_starts else 0


def record_start_of_retest(project: Project, name: str, seconds: float) -> None:
    path = _locate(project, name)
    if known := state_files.load(path, Durations):
        state_files.save(path, known.replace(retest_starts=(*known.retest_starts, seconds)[-_KEPT_PASSES:]))


def record(project: Project, result: CheckResult, *, in_place: bool) -> None:
    """Adds the time of a pass. The times of another definition of the check are forgotten."""
    path = _locate(project, result.name)
    known = state_files.load(path, Durations)
    if not known or known.definition != result.definition:
        known = Durations(definition=result.definition)
    if in_place:
        known = known.replace(in_place=(*known.in_place, result.seconds)[-_KEPT_PASSES:])
    else:
        known = known.replace(in_gates=(*known.in_gates, result.seconds)[-_KEPT_PASSES:])
    state_files.save(path, known)


def _median(seconds: tuple[float, ...]) -> float:
    return sorted(seconds)[len(seconds) // 2]


def _locate(project: Project, name: str) -> str:
    return project.state("cache", "durations", inputs.digest(name)[:16])
