"""Gathers who waits to land, what the lander is running, and how long that may take. It changes nothing."""

from __future__ import annotations

import time
from typing import Literal

from gitext.project.project import Project
from gitext.value import Value
from gitext.workflow.landing import activity, queue
from gitext.workflow.landing.activity import Activity
from gitext.workflow.landing.queue import Ticket
from gitext.workflow.landing.request import LandingRequest

LanderState = Literal["running", "stopped", "absent"]


class QueuedBranch(Value):
    position: int
    name: str | None
    """The worktree's name, if gitext manages it."""
    branch: str
    tip: str
    owner: str
    state: Literal["checking", "waiting"]
    waited_seconds: float
    estimated_seconds: float | None
    """How much longer it takes if its checks pass. None while there is no lander, or no earlier pass to go by."""


class RunningCheck(Value):
    description: str
    branches: tuple[str, ...]
    seconds: float
    lands: bool
    """Whether its branches land if it passes. Otherwise it looks for a culprit."""


class QueueOverview(Value):
    lander: LanderState
    branches: tuple[QueuedBranch, ...]
    runs: tuple[RunningCheck, ...]
    usual_seconds: float | None
    """How long a whole run of the checks has lately taken."""


def list_requests(project: Project) -> list[tuple[Ticket, LandingRequest]]:
    """Lists the waiting tickets whose branches have been validated, in order of arrival."""
    tickets = queue.list_waiting(project)
    return [(ticket, admitted.request) for ticket in tickets if (admitted := ticket.read_request())]


def is_queued(project: Project, branch: str, tip: str) -> bool:
    """Says whether this very tip of the branch waits to land."""
    return any((request.branch, request.tip) == (branch, tip) for _ticket, request in list_requests(project))


def gather_queue(project: Project) -> QueueOverview:
    requests = list_requests(project)
    lander = read_lander_state(project)
    current = Activity() if lander == "absent" else activity.read(project)
    now = time.time()
    checked = {ticket_id for run in current.runs for ticket_id in run.tickets}
    branches = tuple(
        QueuedBranch(
            position=position,
            name=request.label.name if request.label else None,
            branch=request.branch,
            tip=request.tip,
            owner=request.owner,
            state="checking" if ticket.id in checked else "waiting",
            waited_seconds=round(max(now - ticket.arrived, 0), 1),
            estimated_seconds=estimate_seconds(ticket.id, current, now) if lander == "running" else None,
        )
        for position, (ticket, request) in enumerate(requests, start=1)
    )
    runs = tuple(
        RunningCheck(
            description=run.description,
            branches=tuple(request.branch for ticket, request in requests if ticket.id in run.tickets),
            seconds=round(max(now - run.started, 0), 1),
            lands=run.lands,
        )
        for run in current.runs
    )
    return QueueOverview(lander=lander, branches=branches, runs=runs, usual_seconds=current.usual_seconds)


def read_lander_state(project: Project) -> LanderState:
    return "running" if queue.is_lander_running(project) else "absent"


def estimate_seconds(ticket_id: str, current: Activity, now: float) -> float | None:
    """Estimates how much longer a ticket waits, if the checks pass and take their usual time.

    With a usual time of 60 s and a run that is 20 s old, that run's branches have 40 s to go. All the others share
    the next run, so each has 100 s to go, whatever its position.
    """
    usual = current.usual_seconds
    if usual is None:
        return None
    remaining = {run: max(usual - (now - run.started), 0) for run in current.runs if run.lands}
    own = [seconds for run, seconds in remaining.items() if ticket_id in run.tickets]
    return round(min(own) if own else min(remaining.values(), default=0) + usual, 1)
