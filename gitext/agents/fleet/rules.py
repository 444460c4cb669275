"""Decides what `work` does next, as pure functions of the assignments and of how a worker or a landing ended."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from gitext.agents.fleet.assignments import Assignment
from gitext.agents.fleet.workers import WorkerEnding
from gitext.errors import ErrorCode, GitextError, Refusal
from gitext.value import Value

# Another attempt would cost a worker's time and meet the same refusal.
_NOT_THE_WORKERS_TO_MEND: tuple[ErrorCode, ...] = (
    "APPROVAL_UNSIGNED",
    "CHECKOUT_BUSY",
    "CHECKOUT_MOVED",
    "DEFAULT_BRANCH_BUSY",
    "DEFAULT_BRANCH_FAILING",
    "LANDING_WITHDRAWN",
    "NO_DEFAULT_BRANCH",
    "PLAN_APPROVAL_VOID",
    "PLAN_ARCHIVED",
    "PLAN_DEPENDENCY",
    "PLAN_UNAPPROVED",
    "PLAN_UNREVIEWED",
    "PULL_REQUEST_CLOSED",
    "SIBLING_MISSING",
    "VERDICT_MISSING",
    "WOULD_OVERWRITE",
)
# An agent that is signed out, out of credit or denied its tools ends every plan in one of these ways.
_NOTHING_DELIVERED: tuple[ErrorCode, ...] = ("NO_COMMIT", "WORKER_FAILED", "WORKTREE_DIRTY")
_MOST_FRUITLESS_PLANS = 3


class Allotment(Value):
    """What to do with the slots that are free."""

    starts: tuple[str, ...]
    """The queued plans that get a slot."""
    room: int
    """How many more plans to claim."""


def allot_slots(assignments: Sequence[Assignment], slots: int) -> Allotment:
    """Gives the free slots to plans that are claimed already, longest waiting first. A landing takes no slot."""
    active = [assignment for assignment in assignments if assignment.hold is None]
    free = max(slots - sum(assignment.stage in ("starting", "working") for assignment in active), 0)
    queued = sorted((each for each in active if each.stage == "queued"), key=lambda each: each.since)
    starts = tuple(assignment.plan for assignment in queued[:free])
    return Allotment(starts=starts, room=free - len(starts))


def judge_ending(ending: WorkerEnding, output: Sequence[str]) -> Refusal | None:
    """Refuses the work of a worker that did not end well. Half a change may well pass the checks."""
    if ending.how == "exited" and ending.status == 0:
        return None
    if ending.how == "timed-out":
        message = "The worker ran out of time, and was ended."
    elif ending.how != "exited":
        message = "The worker was cut off."
    elif ending.status and ending.status < 0:
        message = f"The worker was ended by signal {-ending.status}."
    else:
        message = f"The worker exited with status {ending.status}."
    return Refusal("WORKER_FAILED", message, details=output, fields={"how": ending.how, "status": ending.status})


def judge_run(ended: Sequence[Assignment]) -> Refusal | None:
    """Stops a run whose workers deliver nothing for plan after plan, before it has blocked the whole backlog."""
    latest = [assignment for assignment in ended if assignment.stage != "dropped"][-_MOST_FRUITLESS_PLANS:]
    causes = [each.problem for each in latest if each.problem and each.problem.code in _NOTHING_DELIVERED]
    if len(causes) < _MOST_FRUITLESS_PLANS:
        return None
    return Refusal(
        "WORKER_FAILED",
        f"The workers delivered nothing for {len(causes)} plans in a row, so no more were taken.",
        details=[causes[-1].message, "See in the logs whether the agent can run, edit files and commit."],
    )


def choose_response(error: GitextError, attempt: int, attempts: int) -> Literal["retry", "block", "hold"]:
    """Says what follows from an error in landing a worker's branch."""
    is_mendable = isinstance(error, Refusal) or error.code == "CONFIG_INVALID"
    if not is_mendable or error.code in _NOT_THE_WORKERS_TO_MEND:
        return "hold"
    return "retry" if attempt < attempts else "block"
