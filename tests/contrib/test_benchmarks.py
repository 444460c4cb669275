import sys
from dataclasses import replace
from pathlib import Path

import pytest

from contrib.benchmarks import records, secret_scan, stream, suites
from contrib.benchmarks.frame import GITEXT, Benchmark, Round, Target, measure, rows
from contrib.benchmarks.queues import GitextQueue
from contrib.sandbox import Unexpected, sandbox


def test_contenders_take_turns_and_the_warm_up_is_not_reported():
    order = []

    def contender(name, seconds, runs):
        def play(turn):
            order.append(name)
            turn.seconds = seconds[turn.number]
            turn.counts = {"runs": runs[turn.number]}

        return play

    contenders = {
        GITEXT: contender("ours", seconds=[99, 1, 2, 9], runs=[9, 1, 2, 1]),
        "peer": contender("peer", seconds=[0, 5, 5, 5], runs=[3, 3, 3, 3]),
    }
    targets = [Target("peer", faster=2), Target("peer", faster=3), Target("peer", at_most=0.3), Target("peer")]
    benchmark = Benchmark("name", "Work", lambda scratch: contenders, targets, rounds=3, counts={"runs": 1})

    table = rows(benchmark, measure(contenders, 3))

    assert order == ["ours", "peer", "peer", "ours"] * 2
    assert table == [
        ("Work", "2.00 s", "peer", "5.00 s", "2.50x faster", "2x faster", "met"),
        ("Work", "2.00 s", "peer", "5.00 s", "2.50x faster", "3x faster", "short"),
        ("Work", "2.00 s", "peer", "5.00 s", "0.40x the time", "at most 0.3x", "short"),
        ("Work", "2.00 s", "peer", "5.00 s", "0.40x the time", "", ""),
        ("↳ runs", "1 to 2", "peer", "3", "", "1", "short"),
    ]


def test_a_long_benchmark_has_no_warm_up_and_is_held_against_a_known_time():
    seeds = []

    def ours(turn):
        seeds.append(turn.number)
        turn.seconds, turn.counts = 3, {"refused": 0}

    contenders = {GITEXT: ours, "check": stream.lasting(6)}
    targets = [Target("check", under_seconds=2), Target("check", under_seconds=4)]
    benchmark = Benchmark("name", "Work", lambda scratch: contenders, targets, rounds=2, counts={"refused": 0})

    table = rows(benchmark, measure(contenders, 2, warm_up=False))

    assert seeds == [1, 2]
    assert table == [
        ("Work", "3.00 s", "check", "6.00 s", "0.50x the time", "under 2.00 s", "short"),
        ("Work", "3.00 s", "check", "6.00 s", "0.50x the time", "under 4.00 s", "met"),
        ("↳ refused", "0", "", "", "", "0", "met"),
    ]


def test_a_seed_gives_the_same_stream_to_every_contender():
    suite = suites.build_shop()

    first, again, second = (stream.Stream().draw_branches(suite, seed) for seed in (1, 1, 2))

    assert first == again != second
    assert [branch.is_good for branch in first].count(False) == 4
    assert len({branch.edit for branch in first}) == 24


def test_a_stream_tells_a_refused_culprit_from_one_that_landed():
    suite = suites.build_shop(sleep_seconds=0)
    branches = stream.Stream(branches=2, culprits=1).draw_branches(suite, seed=1)
    with sandbox(Path(sys.executable).parent) as scratch:
        queue = GitextQueue(scratch, suite.files, settings={})
        for branch in branches:
            queue.add(branch.name).commit(branch.edit.apply(suite.files), branch.subject)

        passages = stream.send(queue, branches, interval=0)

        stream.verify(queue, passages)
        assert [passage.answer.has_landed for passage in passages] == [branch.is_good for branch in branches]
        all_broken = [replace(passage, branch=replace(passage.branch, is_good=False)) for passage in passages]
        with pytest.raises(Unexpected, match="to be refused"):
            stream.verify(queue, all_broken)


@pytest.mark.parametrize("make", [records.BENCHMARKS[0].contenders, secret_scan.readers])
def test_the_programs_that_time_themselves_run_on_todays_code(make, monkeypatch):
    monkeypatch.setattr(records, "SIZES", {GITEXT: 1})
    monkeypatch.setattr(secret_scan, "COMMITS", 1)
    turn = Round(number=1)

    with sandbox(Path(sys.executable).parent) as scratch:
        make(scratch)[GITEXT](turn)

    assert turn.seconds > 0
