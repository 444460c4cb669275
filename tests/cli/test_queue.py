"""`git repo queue` shows who waits, takes branches out, lands them in the foreground and sums up."""

import pytest

from gitext.workflow.landing import flakes
from gitext.workflow.landing.activity import ActiveRun, Activity
from gitext.workflow.landing.queue_overview import estimate_seconds
from gitext.workflow.landing.queue_stats import Waits, summarize_waits
from tests.scratch import wait_until
from tests.workflow.landing.queued import HeldCheck, find_status, no_lander
from tests.workflow.landing.stories import branch


def list_queued(repo):
    return [queued["name"] for queued in repo.json("queue").result["branches"]]


def test_an_empty_queue_says_so(repo):
    assert repo.gitext("queue").stdout == repo.gitext("queue", "run").stdout == "Nobody is waiting to land.\n"
    assert repo.gitext("queue", "--json").result["branches"] == []
    assert repo.gitext("queue", "stats").stdout == "No landing is on record in this clone.\n"


def test_it_lists_who_is_checked_and_who_waits_behind(plain, tmp_path):
    check = HeldCheck(tmp_path)
    repo = plain.adopt(check.config)
    check.release()
    branch(repo, "earlier").finish()
    check.hold_again()
    branch(repo, "first", None, "--owner", "bot").finish("--no-wait")
    check.wait_for_start()
    branch(repo, "second").finish("--no-wait")

    found, shown = repo.json("queue").result, repo.gitext("queue").stdout
    completions = repo.gitext("shell-init", "bash", "--complete", "--", "queue", "cancel", "s").stdout
    place = find_status(repo, "second")["queue_position"]
    check.release()

    first, second = found["branches"]
    assert (first["name"], first["owner"], first["state"]) == ("first", "bot", "checking")
    assert (second["position"], second["state"], place) == (2, "waiting", 2)
    assert first["estimated_seconds"] <= second["estimated_seconds"]
    assert [run["branches"] for run in found["runs"]] == [["wt/first"]]
    assert "Checking wt/first, for " in shown
    assert completions == "second\n"


def test_a_cancelled_branch_keeps_its_work_and_its_waiter_hears_of_it(plain, tmp_path):
    check = HeldCheck(tmp_path)
    repo = plain.adopt(check.config)
    work, before = branch(repo, "work"), repo.tip()
    waiter = work.start("git-repo", "--json", "worktree", "finish")
    check.wait_for_start()

    repo.gitext("queue", "cancel", "work", "--dry-run")
    assert list_queued(repo) == ["work"]
    assert work.json("worktree", "update", "--unstack", check=False).error["remediation"].endswith(" --unstack")
    assert repo.json("queue", "cancel", "wt/work").result["name"] == "work"
    assert waiter.wait(check=False).error["code"] == "LANDING_WITHDRAWN"
    check.release()

    assert (list_queued(repo), repo.tip(), work.read("work.txt")) == ([], before, "work")
    assert find_status(repo, "work")["outcome"]["state"] == "cancelled"
    assert repo.json("queue", "cancel", "work", check=False).error["code"] == "NOT_QUEUED"
    work.finish()
    assert repo.read("work.txt", "main") == "work"


def test_run_lands_what_was_left_without_a_lander(plain):
    repo = plain.adopt("[checks.test]\nrun = 'test ! -e broken'\n")
    with no_lander(repo):
        branch(repo, "good").finish("--no-wait")
        branch(repo, "bad", {"broken": ""}).finish("--no-wait")

    ended = repo.json("queue", "run").result["outcomes"]

    assert {outcome["branch"]: outcome["state"] for outcome in ended} == {"wt/good": "landed", "wt/bad": "failed"}
    assert repo.subjects()[-1] == "feat: add good"


def test_a_watching_lander_serves_those_who_come_later(plain, tmp_path):
    repo = plain.adopt("[checks.test]\nrun = 'true'\n")
    watching = repo.start("git-repo", "queue", "run", "--watch")
    try:
        wait_until(lambda: repo.json("queue").result["lander"] == "running")
        for name in ("first", "second"):
            branch(repo, name).finish()
            assert watching.process.stdout.readline() == f"wt/{name} has landed on main.\n"
    finally:
        watching.process.terminate()
        watching.wait(check=False)


def test_stats_count_landings_refusals_and_flakes_and_keep_names_as_text(plain, project):
    report = '<testsuite><testcase classname="t" name="test_sum"><failure/></testcase></testsuite>'
    plain.commit({"report.xml": report})
    repo = plain.adopt("[checks.test]\nrun = 'test ! -e broken || { cp report.xml $GITEXT_REPORT; false; }'\n")
    rival = branch(repo, "rival", {"good.txt": "other"})
    branch(repo, "good").finish()
    rival.finish(check=False)
    branch(repo, "bad", {"broken": ""}).finish(check=False)
    for tests in (["test_\x1b[2J\nerror: forged"], ["test_often"], ["test_often"], []):
        flakes.record(project, "test", tests, None)

    found, shown = repo.json("queue", "stats").result, repo.gitext("queue", "stats").stdout

    assert (found["landed"], found["refused"], found["refusals"]) == (1, 2, {"CONFLICT": 1, "CHECK_FAILED": 1})
    assert ["test_sum" in test for test in found["failed_tests"]] == [True]
    assert found["waits"]["longest"] == found["waits"]["mean"]
    assert shown.endswith(
        "    2  test: test_often\n    1  test: the whole check\n    1  test: test_\\x1b[2J error: forged\n"
    )


@pytest.mark.parametrize(
    ("ticket", "now", "expected"), [("a", 120, 40), ("b", 120, 100), ("a", 500, 0), ("b", 500, 60)]
)
def test_the_estimate_is_the_rest_of_a_branchs_run_or_one_run_more(ticket, now, expected):
    run = ActiveRun(tickets=("a",), description="Checking a", started=100, lands=True)

    assert estimate_seconds(ticket, Activity(runs=(run,), usual_seconds=60), now) == expected
    assert estimate_seconds(ticket, Activity(runs=(run,)), now) is None


def test_percentiles_are_waits_that_occurred():
    assert summarize_waits([100, *range(1, 10)]) == Waits(mean=14.5, median=5, p90=9, longest=100)
