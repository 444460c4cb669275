import threading

import pytest

from gitext import parallel


def test_work_overlaps_and_results_keep_their_order():
    both = threading.Barrier(2, timeout=30)

    def meet(word):
        both.wait()
        return word.upper()

    assert parallel.each(meet, ["a", "b"]) == ["A", "B"]
    assert parallel.each(str, range(50)) == [str(number) for number in range(50)]
    assert parallel.each(str, []) == []


def test_the_first_failure_reaches_the_caller():
    with pytest.raises(ValueError, match="'x'"):
        parallel.each(int, ["1", "x", "y"])
    failed = parallel.start(lambda: int("z"))
    for _ in range(2):
        with pytest.raises(ValueError, match="'z'"):
            failed()


def test_ctrl_c_goes_before_the_failures_that_it_causes():
    both = threading.Barrier(2, timeout=30)

    def fail(failure):
        both.wait()
        raise failure

    with pytest.raises(KeyboardInterrupt):
        parallel.each(fail, [ValueError("git was killed"), KeyboardInterrupt()])
