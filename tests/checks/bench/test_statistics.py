"""The statistics of `bench`, on simulated machines. Nothing here is timed."""

import functools
import math
import os
from random import Random

import pytest

from gitext.checks.bench import metrics, rounds, scores, slowdown
from gitext.checks.bench.rounds import Entrant
from gitext.project.config.model import BenchConfig, MetricConfig

HERE, AGAINST = Entrant(candidate="a", side="here"), Entrant(candidate="a", side="against")
WALL, CPU, MEMORY, OPS = metrics.list_metrics(
    "speed", BenchConfig(candidates={}, metrics={"ops": MetricConfig(better="higher")})
)
TRIALS = 5000 if os.environ.get("GITEXT_TEST_LONG") else 150


def steady(chance):
    while True:
        yield chance.lognormvariate(0, 0.05)


def heavy_tailed(chance):
    """This has no variance: one run in seven takes half as long again, and one in two hundred ten times as long."""
    while True:
        yield 1 + 0.2 * (chance.paretovariate(1.5) - 1)


def drifting(chance):
    """The machine gets 2% slower with each run, and wanders besides."""
    level = 1
    for jitter in steady(chance):
        level *= chance.lognormvariate(0.02, 0.05)
        yield level * jitter


def bursty(chance):
    """Another job comes and goes, and makes all take three times as long."""
    is_busy = False
    for jitter in steady(chance):
        is_busy ^= chance.random() < 0.1
        yield jitter * (3 if is_busy else 1)


def alternating(chance):
    """Every second run is slow, which a fixed order would blame on one side."""
    for number, jitter in enumerate(steady(chance)):
        yield jitter * (1.5 if number % 2 else 1)


NOISES = [steady, heavy_tailed, drifting, bursty, alternating]


def simulate(noise, factor, seed, limit=10):
    """Runs the real procedure on three metrics with noise of their own. Only the wall time here is `factor` slower."""
    chance = Random(seed)
    machines = {metric.name: noise(chance) for metric in (WALL, CPU, MEMORY)}

    def measure(entrant):
        sample = {name: 100 * next(machine) for name, machine in machines.items()}
        return sample | {"wall": sample["wall"] * (factor if entrant == HERE else 1)}

    next_round = functools.partial(rounds.run_round, [HERE, AGAINST], measure, chance)
    return slowdown.measure_until_clear(next_round, (WALL, CPU, MEMORY), limit, runs=10, max_runs=40)


def failure_rate(noise, factor, limit=10):
    outcomes = (simulate(noise, factor, seed, limit)[1] for seed in range(TRIALS))
    return sum(any(change.verdict == "slower" for change in changes) for changes in outcomes) / TRIALS


@pytest.mark.parametrize("noise", NOISES)
def test_noise_alone_hardly_ever_fails(noise):
    # With a limit of 0, equal code is exactly at the limit in every metric, which is the worst case.
    allowance = 2 * math.sqrt(slowdown.FALSE_FAILURE_RISK / TRIALS)

    assert failure_rate(noise, 1, limit=0) <= slowdown.FALSE_FAILURE_RISK + allowance
    assert failure_rate(noise, 1) <= 0.005


@pytest.mark.parametrize("noise", NOISES)
def test_a_true_slowdown_fails(noise):
    assert failure_rate(noise, 2) >= 0.99


def test_a_quiet_machine_needs_few_rounds_and_a_noisy_one_gets_more():
    quiet, quiet_changes = simulate(lambda _: iter(lambda: 1, None), 1.1, seed=1)
    noisy, noisy_changes = simulate(alternating, 1, seed=1)

    assert (len(quiet), {change.verdict for change in quiet_changes}) == (10, {"within"})
    assert (len(noisy), {change.verdict for change in noisy_changes}) == (40, {"unclear"})


def test_a_candidates_two_sides_run_next_to_each_other_in_either_order():
    entrants = [Entrant(candidate=name, side=side) for side in ("here", "against") for name in "abc"]
    chance = Random(1)

    orders = [list(rounds.run_round(entrants, lambda _: {}, chance)) for _ in range(600)]

    assert all(order[place].candidate == order[place + 1].candidate for order in orders for place in (0, 2, 4))
    assert 250 < sum(order.index(HERE) < order.index(AGAINST) for order in orders) < 350


@pytest.mark.parametrize(
    ("metric", "here", "against", "percent", "verdict"),
    [
        (OPS, 50, 100, 100, "slower"),
        (OPS, 200, 100, -50, "within"),
        (OPS, 0, 0, 0, "within"),
        (OPS, 0, 5, 99_999_900, "slower"),
        (OPS, 5, 0, -99.9999, "within"),
        (OPS, 1e-9, 2e-9, 100, "slower"),
        (CPU, 0.9, 0, 0, "within"),
        (WALL.replace(weight=0), 300, 100, 200, None),
    ],
)
def test_what_counts_as_a_slowdown(metric, here, against, percent, verdict):
    measured = [{HERE: {metric.name: here, "memory": 9}, AGAINST: {metric.name: against, "memory": 9}}] * 20

    change, _ = slowdown.compare(measured, [metric, MEMORY], 10)

    assert (change.slowdown, change.verdict) == (percent, verdict)


def test_the_score_weighs_each_share_of_the_best():
    other = Entrant(candidate="b", side="here")
    measured = [{HERE: {"wall": 10, "ops": 50}, other: {"wall": 40, "ops": 100}}]

    results = scores.rank(measured, [WALL, OPS.replace(weight=3)])

    assert [(result.candidate, result.score) for result in results] == [("b", 81.2), ("a", 62.5)]


def test_one_stray_run_is_no_noise_but_a_wide_scatter_is():
    stray = scores.summarise(WALL, [99, 100, 100, 101, 5000.0])
    scatter = scores.summarise(WALL, [60.0, 80, 100, 120, 140])

    assert (stray.median, stray.spread, stray.max, stray.noisy) == (100, 1.5, 5000, False)
    assert (scatter.median, scatter.spread, scatter.noisy) == (100, 29.7, True)
    assert not scores.summarise(OPS, [0.0, 0.0, 3.0]).noisy


def test_the_last_printed_line_of_metrics_counts():
    output = 'bench: {"ops": 1}\r\n\ufeffbench: {"ops": 0, "note": "x"}\r\nDone\r\n'

    assert metrics.read_printed(output, ["ops"]) == {"ops": 0}


@pytest.mark.parametrize("value", ["NaN", "Infinity", "-1", "true", '"5"', "null", "1" + "0" * 400])
def test_a_printed_value_must_be_a_finite_number(value):
    with pytest.raises(metrics.Unreadable, match="not a finite number"):
        metrics.read_printed(f'bench: {{"ops": {value}}}', ["ops"])
