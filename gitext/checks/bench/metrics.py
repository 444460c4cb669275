"""Says what a benchmark measures, reads the metrics that a candidate prints, and compares two values of one."""

from __future__ import annotations

import json
from collections.abc import Sequence

from gitext.project.config.loading import CONFIG_PATH, ConfigError
from gitext.project.config.model import BenchConfig, MetricConfig
from gitext.project.records.bench import BenchMetric
from gitext.text import excerpt

Sample = dict[str, float]
"""What one run measured, by the name of the metric."""

BUILT_IN_UNITS = {"wall": "ms", "cpu": "ms", "memory": "MB"}
PREFIX = "bench:"

# Below these, a difference says more about the clock and the shell than about the candidate.
_RESOLUTION = {"wall": 0.1, "cpu": 1.0, "memory": 2.0}
_LARGEST_VALUE = 1e100
_LARGEST_RATIO = 1e6


class Unreadable(Exception):
    """A candidate did not print its metrics. The text is the rest of a sentence that starts with the candidate."""


def list_metrics(name: str, bench: BenchConfig) -> tuple[BenchMetric, ...]:
    """Returns the built-in metrics, and then the printed ones. It refuses a table that makes no sense."""
    tables = dict.fromkeys(BUILT_IN_UNITS, MetricConfig()) | bench.metrics
    faults = [
        f"bench.{name}.metrics.{metric}: is built in, and takes only a weight"
        for metric, unit in BUILT_IN_UNITS.items()
        if tables[metric].better != "lower" or tables[metric].unit not in ("", unit)
    ]
    if not any(table.weight for table in tables.values()):
        faults.append(f"bench.{name}.metrics: at least one must have a weight above 0")
    if faults:
        raise ConfigError(CONFIG_PATH, faults)
    return tuple(
        BenchMetric(name=metric, unit=BUILT_IN_UNITS.get(metric, table.unit), better=table.better, weight=table.weight)
        for metric, table in tables.items()
    )


def read_printed(output: str, wanted: Sequence[str]) -> Sample:
    """Reads the wanted metrics from the last line that has the form `bench: {"ops": 9120}`."""
    lines = (line.removeprefix("\ufeff").strip() for line in reversed(output.splitlines()))
    line = next((line for line in lines if line.startswith(PREFIX)), None)
    if line is None:
        raise Unreadable(f"did not end its output with a line such as {PREFIX} {json.dumps(dict.fromkeys(wanted, 1))}")
    try:
        printed = json.loads(line.removeprefix(PREFIX))
    except (ValueError, RecursionError):
        printed = None
    if not isinstance(printed, dict):
        raise Unreadable(f"printed no JSON object after {PREFIX}")
    for name in wanted:
        if name not in printed:
            raise Unreadable(f"printed no value for {name}")
        # NaN fails every comparison, and so this one.
        if type(printed[name]) not in (int, float) or not 0 <= printed[name] <= _LARGEST_VALUE:
            raise Unreadable(f"printed {excerpt(json.dumps(printed[name]))} for {name}, not a finite number from 0 up")
    return {name: float(printed[name]) for name in wanted}


def times_worse(metric: BenchMetric, value: float, reference: float) -> float:
    """Returns how many times worse the value is than the reference: 2 for twice the time, or for half the rate.

    Two zeros are equal, and any other value is a million times zero.
    """
    resolution = _RESOLUTION.get(metric.name, 0.0)
    cost, base = max(value, resolution), max(reference, resolution)
    if metric.better == "higher":
        cost, base = base, cost
    if cost == base:
        return 1.0
    return min(max(cost / base, 1 / _LARGEST_RATIO), _LARGEST_RATIO) if base else _LARGEST_RATIO


def is_measurable(metric: BenchMetric, value: float) -> bool:
    """Tells whether the value is large enough for its variation to mean anything."""
    return value > _RESOLUTION.get(metric.name, 0.0)
