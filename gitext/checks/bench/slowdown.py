"""Decides whether a candidate has become slower, in a way that noise can hardly bring about.

Each round gives one ratio of a candidate's two sides. If the true slowdown is at the limit, a ratio exceeds the limit
as a coin shows heads, whatever the shape of the noise. So a candidate fails only when more rounds exceed the limit than
a coin would explain, such as 18 of 20. That is the sign test.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from statistics import median

from gitext.checks.bench.metrics import times_worse
from gitext.checks.bench.rounds import Entrant, Round
from gitext.project.records.bench import BenchChange, BenchMetric

FALSE_FAILURE_RISK = 0.01
"""The most that noise fails, for a whole benchmark that is exactly at the limit. Below the limit it is far less."""

_FEWEST_ROUNDS = 10
_RISK_AT_EACH_END = 0.025


def measure_until_clear(
    next_round: Callable[[], Round], metrics: Sequence[BenchMetric], limit: float, *, runs: int, max_runs: int
) -> tuple[list[Round], tuple[BenchChange, ...]]:
    """Doubles the rounds until a slowdown is proven, all are within the limit, or `max_runs` is reached.

    Each look at the rounds is another chance for noise, so the looks share the risk.
    """
    looks = [max(runs, _FEWEST_ROUNDS)]
    while looks[-1] < max_runs:
        looks.append(min(2 * looks[-1], max_runs))
    rounds: list[Round] = []
    for size in looks:
        rounds += [next_round() for _ in range(size - len(rounds))]
        changes = compare(rounds, metrics, limit, FALSE_FAILURE_RISK / len(looks))
        verdicts = {change.verdict for change in changes}
        if "slower" in verdicts or "unclear" not in verdicts:
            break
    return rounds, changes


def compare(
    rounds: Sequence[Round], metrics: Sequence[BenchMetric], limit: float | None, risk: float = FALSE_FAILURE_RISK
) -> tuple[BenchChange, ...]:
    """Compares the two sides of each candidate. With a limit, the metrics that have a weight get a verdict."""
    candidates = sorted(entrant.candidate for entrant in rounds[0] if entrant.side == "against")
    judged = len(candidates) * sum(metric.weight > 0 for metric in metrics)
    return tuple(
        _judge(candidate, metric, rounds, limit if metric.weight else None, risk / judged)
        for candidate, metric in itertools.product(candidates, metrics)
    )


def _judge(
    candidate: str, metric: BenchMetric, rounds: Sequence[Round], limit: float | None, risk: float
) -> BenchChange:
    here, against = Entrant(candidate=candidate, side="here"), Entrant(candidate=candidate, side="against")
    ratios = (times_worse(metric, runs[here][metric.name], runs[against][metric.name]) for runs in rounds)
    # Rounding keeps 110 against 100 from exceeding a limit of 10.
    slowdowns = sorted(round(100 * (ratio - 1), 6) for ratio in ratios)
    low, high = _bound_median(slowdowns, _RISK_AT_EACH_END)
    change = BenchChange(
        candidate=candidate, metric=metric.name, slowdown=median(slowdowns), low=low, high=high, verdict=None
    )
    if limit is None:
        return change
    proven, _ = _bound_median(slowdowns, risk)
    if proven is not None and proven > limit:
        return change.replace(verdict="slower")
    return change.replace(verdict="within" if high is not None and high <= limit else "unclear")


def _bound_median(ordered: Sequence[float], risk: float) -> tuple[float | None, float | None]:
    """Returns two values, beyond each of which the true median lies with at most that risk, if there are enough."""
    place = _count_rare_outcomes(len(ordered), risk)
    return (ordered[place - 1], ordered[-place]) if place else (None, None)


@functools.cache
def _count_rare_outcomes(tosses: int, risk: float) -> int:
    """Returns the greatest number such that a coin shows fewer heads than that with at most this probability."""
    ways = itertools.accumulate(math.comb(tosses, heads) for heads in range(tosses + 1))
    return sum(count / 2**tosses <= risk for count in ways)
