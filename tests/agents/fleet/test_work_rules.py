import pytest

from gitext.agents.fleet import rules
from gitext.agents.fleet.assignments import Assignment
from gitext.agents.fleet.workers import WorkerEnding
from gitext.errors import EnvironmentFailure, NoAnswer, Refusal
from gitext.workflow.landing.request import Declined

HOLD = Declined.from_error(Refusal("VERDICT_MISSING", "It waits."))


def assigned(plan, stage, since=0, hold=None):
    return Assignment(plan=plan, title=plan, owner="worker", stage=stage, since=since, hold=hold)


@pytest.mark.parametrize(
    ("under_way", "starts", "room"),
    [
        ([], (), 2),
        ([assigned("a", "working"), assigned("b", "starting")], (), 0),
        ([assigned("a", "finishing"), assigned("b", "finishing"), assigned("c", "working")], (), 1),
        ([assigned("a", "queued", 9), assigned("b", "queued", 1), assigned("c", "working")], ("b",), 0),
        ([assigned("a", "queued"), assigned("b", "starting", hold=HOLD)], ("a",), 1),
        ([assigned(plan, "working") for plan in "abc"] + [assigned("d", "queued")], (), 0),
    ],
)
def test_only_running_workers_take_slots_and_retries_go_before_new_plans(under_way, starts, room):
    assert rules.allot_slots(under_way, 2) == rules.Allotment(starts=starts, room=room)


@pytest.mark.parametrize(
    ("how", "status", "message"),
    [
        ("exited", 0, None),
        ("exited", 3, "The worker exited with status 3."),
        ("exited", -9, "The worker was ended by signal 9."),
        ("timed-out", 0, "The worker ran out of time, and was ended."),
        ("lost", None, "The worker was cut off."),
    ],
)
def test_only_a_worker_that_exits_with_zero_gets_its_work_landed(how, status, message):
    refusal = rules.judge_ending(WorkerEnding(how=how, status=status), [])

    assert (refusal and refusal.message) == message


@pytest.mark.parametrize(
    ("error", "attempt", "response"),
    [
        (Refusal("CHECK_FAILED", ""), 2, "retry"),
        (Refusal("CHECK_FAILED", ""), 3, "block"),
        (Refusal("VERDICT_REJECTED", ""), 1, "retry"),
        (Refusal("DEFAULT_BRANCH_FAILING", ""), 3, "hold"),
        (Refusal("PLAN_APPROVAL_VOID", ""), 1, "hold"),
        (NoAnswer("LANDER_LOST", ""), 1, "hold"),
        (EnvironmentFailure("GIT_FAILED", ""), 3, "hold"),
    ],
)
def test_what_no_worker_can_mend_costs_no_attempt(error, attempt, response):
    assert rules.choose_response(error, attempt, 3) == response


@pytest.mark.parametrize(
    ("endings", "stops"),
    [
        ("NO_COMMIT WORKER_FAILED", False),
        ("landed NO_COMMIT WORKER_FAILED WORKTREE_DIRTY", True),
        ("NO_COMMIT NO_COMMIT dropped NO_COMMIT", True),
        ("NO_COMMIT NO_COMMIT landed NO_COMMIT", False),
        ("CHECK_FAILED CHECK_FAILED CHECK_FAILED", False),
    ],
)
def test_only_an_unbroken_row_of_plans_without_work_stops_the_run(endings, stops):
    def end(word):
        if word.islower():
            return assigned("plan", word)
        return assigned("plan", "blocked").replace(problem=Declined.from_error(Refusal(word, "")))

    assert bool(rules.judge_run([end(word) for word in endings.split()])) == stops
