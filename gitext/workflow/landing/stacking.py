"""Keeps a branch from landing another's commits, and lets it follow a parent that is finishing at the same time."""

from __future__ import annotations

import time

from gitext.errors import ErrorCode, Refusal
from gitext.project import registry
from gitext.project.project import Project
from gitext.text import counted, shell_word
from gitext.workflow.landing import queue
from gitext.workflow.landing.borrowed_work import find_loans
from gitext.workflow.landing.request import AdmittedRequest, Declined, LandingRequest
from gitext.workflow.worktrees.own_work import find_own_work

PARENT_UNFINISHED: ErrorCode = "PARENT_UNFINISHED"

# How long a parent's `finish` may take to start, and then to validate its branch.
_STARTING_SECONDS = 1.5
_VALIDATING_SECONDS = 15


def build_refusal(project: Project, admitted: AdmittedRequest) -> Refusal:
    """Builds the refusal for a branch that holds other branches' commits.

    It names a lender that cannot be finished before any that can, and otherwise the first in the stack.
    """
    request, default = admitted.request, project.default_branch
    unmanaged = [loan for loan in admitted.loans if loan.worktree is None]
    loan = unmanaged[-1] if unmanaged else admitted.loans[0]
    there = f"git -C {shell_word(request.path)}" if request.path else "git"
    without = f"{there} rebase --onto {shell_word(default)} {loan.commits[-1][:12]}"
    holds = f"{request.branch} was not landed: it holds {counted(len(loan.commits), 'commit')} of {loan.name}"
    fields: dict[str, object] = {
        "branch": request.branch,
        "parent": loan.name,
        "parents": [other.name for other in admitted.loans],
        "commits": [commit for other in admitted.loans for commit in other.commits],
    }
    if loan.worktree:
        return Refusal(
            PARENT_UNFINISHED,
            f"{holds}, which must land first.",
            details=[f"To do without them: {without}"],
            remediation=f"git repo worktree finish {shell_word(loan.worktree)}",
            fields=fields,
        )
    removed = loan.name.removeprefix(registry.BRANCH_PREFIX)
    first_step = (
        "finish that branch first" if removed == loan.name else f"git repo worktree restore {shell_word(removed)}"
    )
    if loan.is_given_up:
        first_step = f"git repo worktree add NAME --base {loan.commits[-1][:12]}, and finish that first"
    return Refusal(
        "FOREIGN_COMMITS",
        f"{holds} that {default} lacks.",
        details=[f"If they are meant for {default} too: {first_step}"],
        remediation=without,
        fields=fields,
    )


def wait_for_parent(project: Project, request: LandingRequest, declined: Declined) -> bool:
    """Waits while a parent of the declined branch is finishing, and says whether one has landed."""
    if declined.code != PARENT_UNFINISHED:
        return False
    parents, borrowed = declined.fields["parents"], declined.fields["commits"]
    assert isinstance(parents, list) and isinstance(borrowed, list)
    last_seen, judged_tip = time.monotonic(), None
    while True:
        queued = [ticket.read_request() for ticket in queue.list_waiting(project)]
        if any(admitted and admitted.request.branch in parents for admitted in queued):
            last_seen = time.monotonic()
        is_over = time.monotonic() - last_seen > (_STARTING_SECONDS if all(queued) else _VALIDATING_SECONDS)
        tip = project.default_tip()
        # A landing's record is written after the branch has moved, so the last look does not go by the tip.
        if tip and (tip != judged_tip or is_over):
            judged_tip = tip
            work = find_own_work(project, request.branch, request.tip, tip, request.label)
            left = find_loans(project, request.branch, request.tip, tip, request.label, work)
            if sum(len(loan.commits) for loan in left) < len(borrowed):
                return True
        if is_over:
            return False
        time.sleep(queue.POLL_SECONDS)
