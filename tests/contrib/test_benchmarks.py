from contrib.benchmarks.frame import GITEXT, Benchmark, Target, measure, rows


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
