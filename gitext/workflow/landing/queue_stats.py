"""Sums up the recent landings: how long branches waited, why they were refused, and which tests are flaky."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from gitext.project.project import Project
from gitext.value import Value
from gitext.workflow.landing import flakes, outcomes
from gitext.workflow.landing.flakes import Flake


class Waits(Value):
    """The seconds from `finish` to the landing, for the branches that landed."""

    mean: float
    median: float
    p90: float
    longest: float


class FlakyTest(Value):
    check: str
    test: str | None
    """None where the check left no report."""
    times: int
    last_seen: float
    log: str | None
    """The output of its latest failure."""


class QueueStats(Value):
    since: float | None
    """When the oldest of the counted branches arrived."""
    landed: int
    refused: int
    cancelled: int
    waits: Waits | None
    refusals: dict[str, int]
    """How often each code was given, the most frequent first."""
    failed_tests: dict[str, int]
    """How many branches were refused over each test, the most frequent first."""
    flaky: tuple[FlakyTest, ...]


def gather_stats(project: Project) -> QueueStats:
    history = outcomes.list_history(project)
    waits = [max(outcome.ended - outcome.arrived, 0) for outcome in history if outcome.state == "landed"]
    refused = [outcome for outcome in history if outcome.state in ("conflict", "failed")]
    return QueueStats(
        since=history[0].arrived if history else None,
        landed=len(waits),
        refused=len(refused),
        cancelled=len(history) - len(waits) - len(refused),
        waits=summarize_waits(waits) if waits else None,
        refusals=dict(Counter(outcome.code for outcome in refused if outcome.code).most_common()),
        failed_tests=dict(Counter(test for outcome in refused for test in outcome.failed_tests).most_common()),
        flaky=_tally_flakes(flakes.list_recent(project)),
    )


def summarize_waits(seconds: Sequence[float]) -> Waits:
    """Sums up at least one wait. The median and the 90th percentile are waits that really occurred."""
    ordered = sorted(seconds)
    median, p90, longest = (round(ordered[math.ceil(len(ordered) * share / 100) - 1], 1) for share in (50, 90, 100))
    return Waits(mean=round(sum(ordered) / len(ordered), 1), median=median, p90=p90, longest=longest)


def _tally_flakes(recent: Sequence[Flake]) -> tuple[FlakyTest, ...]:
    sightings: dict[tuple[str, str | None], list[Flake]] = {}
    for flake in recent:
        for test in flake.tests or (None,):
            sightings.setdefault((flake.check, test), []).append(flake)
    tallies = (
        FlakyTest(check=check, test=test, times=len(seen), last_seen=seen[-1].time, log=seen[-1].log)
        for (check, test), seen in sightings.items()
    )
    return tuple(sorted(tallies, key=lambda flaky: (-flaky.times, -flaky.last_seen)))
