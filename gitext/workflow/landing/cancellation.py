"""Takes a branch out of the landing queue, by the name of its worktree or its own."""

from __future__ import annotations

import time

from gitext.errors import Refusal
from gitext.project import registry, review_holds
from gitext.project.project import Project
from gitext.project.review_holds import ReviewHold
from gitext.text import some
from gitext.workflow.landing import held_requests, outcomes, queue
from gitext.workflow.landing.queue_overview import list_requests
from gitext.workflow.landing.request import LandingRequest
from gitext.workflow.worktrees.remove import Removed, remove_worktree


def cancel_landing(project: Project, given: str, *, dry_run: bool = False) -> LandingRequest | ReviewHold:
    """Ends the branch's hold or withdraws its ticket. `given` is a worktree's name or path, or a branch."""
    name = registry.resolve_name(project, given)
    actor = project.agent or project.actor
    holds = review_holds.list_standing(project)
    hold = next((hold for hold in holds if hold.name == name), None) or review_holds.find(project, given)
    if hold and (dry_run or _end_hold(project, hold, actor)):
        return hold

    queued = list_requests(project)
    named = [(ticket, request) for ticket, request in queued if request.label and request.label.name == name]
    meant = named or [(ticket, request) for ticket, request in queued if request.branch == given]
    if not meant:
        others = [*(request.name for _ticket, request in queued), *(other.name for other in holds)]
        raise _build_refusal(given, f"{given} is not in the queue." + (f" It holds {some(others)}." if others else ""))

    ticket, request = meant[-1]
    if dry_run:
        return request
    if not ticket.withdraw(f"{actor} took it out of the queue", cancelled_by=actor):
        raise _build_refusal(given, f"It is too late to cancel the landing of {request.branch}.")
    return request


def withdraw_and_remove(project: Project, name: str, *, force: bool, dry_run: bool) -> Removed:
    """Removes a worktree, and first takes its branch out of the queue."""
    worktree = registry.find(project, name)
    view = registry.view_for(project, worktree.label if worktree else None)
    if worktree and (branch := worktree.checkout.branch) and not dry_run and queue.find_tickets(view, branch):
        # A removal that is refused leaves the branch in the queue.
        remove_worktree(project, name, force=force, dry_run=True)
        queue.withdraw_branch(view, branch, "its worktree was removed")
    return remove_worktree(project, name, force=force, dry_run=dry_run)


def _end_hold(project: Project, hold: ReviewHold, actor: str) -> bool:
    """Ends the hold on someone's word. Returns False if it has ended already."""
    with queue.submission_lock(project, hold.branch):
        if review_holds.read(project, hold.branch) is None:
            return False
        held = held_requests.read_request(project, hold)
        review_holds.drop(project, hold.branch)
    if held and not hold.pull_request:
        request = held.admitted.request
        refusal = queue.describe_withdrawal(request, f"{actor} took it out of the queue", actor)
        is_news = not outcomes.acts_for_owner(project, request)
        outcomes.record(project.onto(hold.onto), request, refusal, arrived=time.time(), is_news=is_news)
    return True


def _build_refusal(given: str, message: str) -> Refusal:
    return Refusal("NOT_QUEUED", message, remediation="git repo status", fields={"name": given})
