"""Whom the lander blames for a failure, and what that costs, with a real pytest suite."""

import os

import pytest

from tests.scratch import wait_until
from tests.workflow.landing.stories import branch, counting_check, finish_together, runs

PYTEST = 'python -m pytest -qx -p no:cacheprovider --junitxml="$GITEXT_REPORT"'
SUITE = {
    ".gitignore": "__pycache__\n",
    "prices.py": "TAX = 1\n",
    "test_prices.py": "import prices\n\n\ndef test_tax():\n    assert prices.TAX == 1\n",
}


@pytest.fixture
def tested(plain, tmp_path):
    """Adopts gitext with a suite whose whole runs are counted."""

    def adopt(files=None, retest=f'{PYTEST} "$@"'):
        plugins = "export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"
        config = counting_check(tmp_path / "runs", f"{plugins}; {PYTEST}") + f"retest = '{plugins}; {retest}'\n"
        return plain.commit(SUITE | (files or {})).adopt(config)

    return adopt


def failing_on(calls, tally, name="test_unsteady"):
    """A test that fails on those of its calls for which the expression `calls` holds for `number`."""
    return (
        f"def {name}():\n    with open({str(tally)!r}, 'a') as file:\n        file.write('.')\n"
        f"        number = file.tell()\n    assert not ({calls})\n"
    )


def statuses(outcomes):
    return {name: outcome.status for name, outcome in outcomes.items()}


def test_a_culprit_costs_the_others_no_whole_run_but_the_one_that_lands_them(tested, tmp_path):
    repo = tested()
    for name in "abc":
        branch(repo, name)
    branch(repo, "bad", {"prices.py": "TAX = 2\n"})

    outcomes = finish_together(repo, ["a", "b", "bad", "c"])

    assert statuses(outcomes) == {"a": 0, "b": 0, "bad": 1, "c": 0}
    assert "test_prices.py::test_tax" in outcomes["bad"].error["message"]
    assert (outcomes["a"].result["batch"], runs(tmp_path / "runs")) == (3, 2)


@pytest.fixture
def screened(tested, tmp_path):
    """A repository whose check is slow beside its retest, and has passed in one landing."""
    pause = f"0 if os.path.exists({str(tmp_path / 'warm')!r}) else 3"
    slow = f"import os, time\n\n\ndef test_all():\n    time.sleep({pause})\n"
    repo = tested({"test_checkout.py": slow})
    branch(repo, "first").finish()
    (tmp_path / "warm").touch()
    return repo


def test_a_culprit_that_breaks_its_likeliest_test_costs_no_whole_run(screened, tmp_path):
    branch(screened, "good")
    branch(screened, "bad", {"prices.py": "TAX = 2\n"})

    outcomes = finish_together(screened, ["good", "bad"])

    assert statuses(outcomes) == {"good": 0, "bad": 1}
    assert "test_prices.py::test_tax" in outcomes["bad"].error["message"]
    assert runs(tmp_path / "runs") == 2


def test_a_branch_whose_own_new_test_fails_is_refused(tested):
    repo = tested()
    branch(repo, "good")
    branch(repo, "bad", {"test_new.py": "def test_new():\n    assert False\n"})

    outcomes = finish_together(repo, ["bad", "good"])

    assert (outcomes["bad"].error["code"], outcomes["good"].status) == ("CHECK_FAILED", 0)


@pytest.mark.parametrize("retest", ["true", "exit 1"])
def test_a_retest_that_runs_no_test_leaves_it_to_the_whole_check(tested, retest):
    repo = tested(retest=retest)
    branch(repo, "bad", {"prices.py": "TAX = 2\n"})
    branch(repo, "good")

    assert statuses(finish_together(repo, ["good", "bad"])) == {"good": 0, "bad": 1}


def test_a_test_that_fails_only_after_another_never_lands(tested):
    repo = tested()
    branch(repo, "bad", {"test_a.py": "import prices\n\n\ndef test_meddling():\n    prices.TAX = 2\n"})
    branch(repo, "good")

    assert statuses(finish_together(repo, ["bad", "good"])) == {"bad": 1, "good": 0}


def test_a_flaky_test_blames_nobody_and_is_reported(tested, tmp_path):
    repo = tested({"test_old.py": failing_on("number in (1, 2, 4)", tmp_path / "calls")})

    landed = branch(repo, "good").finish().result

    assert "test_old.py::test_unsteady" in landed["notices"][0]
    assert "test_old.py::test_unsteady" in repo.gitext("queue", "stats").stdout


def test_a_branch_that_brings_an_unsteady_test_is_to_blame(tested, tmp_path):
    repo = tested()

    refusal = branch(repo, "bad", {"test_new.py": failing_on("number % 2", tmp_path / "calls")}).finish(check=False)

    assert refusal.error["code"] == "CHECK_FAILED"
    assert "some of the time" in refusal.error["message"]


@pytest.mark.parametrize(("retries", "status"), [("", 0), ("retries = 0\n", 1)])
def test_without_a_retest_blame_takes_a_second_failure(plain, tmp_path, retries, status):
    log = tmp_path / "runs"
    repo = plain.adopt(counting_check(log, f"test $(wc -l < {log}) != 1") + retries)

    assert branch(repo, "unlucky").finish(check=False).status == status


def test_a_hanging_branch_runs_to_its_timeout_once(plain, tmp_path):
    hang = f"if test -e hang.txt; then sleep 5; echo run >> {tmp_path}/long; sleep 100; fi"
    repo = plain.adopt(f"[checks.test]\nrun = '{hang}'\ntimeout = 6\n")
    names = ["hang", "a", "b", "c"]
    for name in names:
        branch(repo, name)

    outcomes = finish_together(repo, names)

    assert statuses(outcomes) == {"hang": 1, "a": 0, "b": 0, "c": 0}
    assert outcomes["hang"].error["fields"]["checks"][0]["timed_out"]
    assert runs(tmp_path / "long") == 1


@pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")
def test_a_slow_first_run_does_not_set_how_long_the_search_for_a_hang_waits(plain, tmp_path):
    warm_up = f"test -e {tmp_path}/cache || sleep 2; touch {tmp_path}/cache"
    hang = f"if test -e hang.txt; then sleep 2.5; echo run >> {tmp_path}/long; sleep 100; fi"
    repo = plain.adopt(f"[checks.test]\nrun = '{warm_up}; {hang}'\ntimeout = 4\n")
    branch(repo, "first").finish()
    for name in ("hang", "good"):
        branch(repo, name)

    outcomes = finish_together(repo, ["hang", "good"])

    assert statuses(outcomes) == {"hang": 1, "good": 0}
    assert runs(tmp_path / "long") == 1


def held_check(tmp_path):
    """A config whose check waits for the file `go` whenever the tree has `src/held`."""
    hold = f"while test -e src/held && test ! -e {tmp_path}/go; do sleep 0.05; done"
    return "max_parallel_checks = 2\n" + counting_check(tmp_path / "runs", hold)


def test_a_branch_that_the_running_check_does_not_read_lands_without_voiding_it(plain, tmp_path):
    others = "[checks.quick]\nrun = 'true'\n"
    repo = plain.commit({"src/a": ""}).adopt(held_check(tmp_path) + "paths = ['src']\n" + others)
    branch(repo, "first", {"src/first": ""}).finish()
    branch(repo, "code", {"src/held": ""})
    docs = branch(repo, "docs")
    running = repo.start("git-repo", "worktree", "finish", "code")
    wait_until(lambda: runs(tmp_path / "runs") == 2)

    docs.finish()
    (tmp_path / "go").touch()
    running.wait()

    assert repo.subjects()[-2:] == ["feat: add docs", "feat: add code"]
    assert runs(tmp_path / "runs") == 2


def test_a_concurrent_check_takes_a_new_arrival_on_top_of_the_run_in_progress(plain, tmp_path):
    repo = plain.adopt(held_check(tmp_path) + "concurrent = true\n")
    branch(repo, "first", {"src/held": ""})
    branch(repo, "second")
    first = repo.start("git-repo", "worktree", "finish", "first")
    wait_until(lambda: runs(tmp_path / "runs") == 1)
    second = repo.start("git-repo", "worktree", "finish", "second")
    wait_until(lambda: runs(tmp_path / "runs") == 2)

    (tmp_path / "go").touch()
    first.wait(), second.wait()

    assert repo.subjects()[-2:] == ["feat: add first", "feat: add second"]
    assert runs(tmp_path / "runs") == 2
