"""Sums up a benchmark's rounds as medians, spreads and scores."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean, median

from gitext.checks.bench.metrics import is_measurable, times_worse
from gitext.checks.bench.rounds import Round
from gitext.project.records.bench import BenchFigure, BenchMetric, BenchResult

NOISY_PERCENT = 10

# This makes the median absolute deviation of normal noise equal to its standard deviation.
_DEVIATION_SCALE = 1.4826


def rank(rounds: Sequence[Round], metrics: Sequence[BenchMetric]) -> tuple[BenchResult, ...]:
    """Returns each entrant's result, the best first.

    In each metric an entrant earns the share of the best median that it reaches. Its score is the weighted mean of
    those, so one that is the best in a metric of weight 1 and half as good in one of weight 3 scores 62.5.
    """
    figures = {
        entrant: {metric.name: summarise(metric, [runs[entrant][metric.name] for runs in rounds]) for metric in metrics}
        for entrant in rounds[0]
    }

    def share_of_best(metric: BenchMetric, own: float) -> float:
        return 1 / max(times_worse(metric, own, other[metric.name].median) for other in figures.values())

    results = []
    for entrant, own in figures.items():
        shares = [share_of_best(metric, own[metric.name].median) for metric in metrics]
        score = round(100 * fmean(shares, [metric.weight for metric in metrics]), 1)
        results.append(BenchResult(candidate=entrant.candidate, side=entrant.side, score=score, figures=own))
    return tuple(sorted(results, key=lambda result: (-result.score, result.candidate, result.side)))


def summarise(metric: BenchMetric, values: Sequence[float]) -> BenchFigure:
    """Returns the median and the spread, neither of which a few stray runs can move."""
    middle = median(values)
    deviation = _DEVIATION_SCALE * median(abs(value - middle) for value in values)
    spread = round(100 * deviation / middle, 1) if middle else 0.0
    return BenchFigure(
        median=_shorten(middle),
        spread=spread,
        min=_shorten(min(values)),
        max=_shorten(max(values)),
        noisy=spread > NOISY_PERCENT and is_measurable(metric, middle),
    )


def _shorten(value: float) -> float:
    return value if value % 1 == 0 else float(f"{value:.6g}")
