"""Takes a branch out of the landing queue, by the name of its worktree or its own."""

from __future__ import annotations

from gitext.errors import Refusal
from gitext.git import refs
from gitext.project import registry
from gitext.project.project import Project
from gitext.text import some
from gitext.workflow.landing import outcomes
from gitext.workflow.landing.queue_overview import list_requests
from gitext.workflow.landing.request import LandingRequest


def cancel_landing(project: Project, given: str, *, dry_run: bool = False) -> LandingRequest:
    """Withdraws the branch's tickets, and returns its request. `given` is a worktree's name or path, or a branch."""
    name = registry.resolve_name(project, given)
    queued = list_requests(project)
    named = [(ticket, request) for ticket, request in queued if request.label and request.label.name == name]
    meant = named or [(ticket, request) for ticket, request in queued if request.branch == given]
    if not meant:
        others = [request.name for _ticket, request in queued]
        raise _build_refusal(given, f"{given} is not in the queue." + (f" It holds {some(others)}." if others else ""))

    request = meant[-1][1]
    if dry_run:
        return request
    for ticket, _request in meant:
        ticket.withdraw()
    # The lander may have answered between the look and the withdrawal.
    last = outcomes.find_last(project, request.branch, request.tip, request.label)
    if (last and last.state == "landed") or project.repo.resolve(refs.HEADS + request.branch) is None:
        raise _build_refusal(given, f"{request.branch} landed before it could be taken out of the queue.")
    outcomes.acknowledge(project, request)
    return request


def _build_refusal(given: str, message: str) -> Refusal:
    return Refusal("NOT_QUEUED", message, remediation="git repo status", fields={"name": given})
