"""Runs one `finish`: validates a worktree, waits for its branch to land, cleans up and tells the triggers."""

from __future__ import annotations

import time

from gitext.checks.triggers import events
from gitext.checks.triggers.model import Event
from gitext.errors import GitextError
from gitext.git import refs
from gitext.project import override
from gitext.project.project import Project
from gitext.workflow.landing import batch, branch_move, cleanup, plan_gate, preflight, pull_request, queue, stacking
from gitext.workflow.landing.admission import admit
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.queue import Ticket
from gitext.workflow.landing.replay import replay
from gitext.workflow.landing.request import Declined, Landed, LandingRequest

_MAX_EVENT_MESSAGE = 2000


def finish_branch(
    project: Project, name: str | None, *, accept_config: bool = False, draft: bool = False, dry_run: bool = False
) -> Finished:
    """Lands the branch of the named worktree, or of the current one. The pull-request workflow proposes it instead."""
    if accept_config:
        override.refuse_agent(project, "accept a config")
    home = project.from_home()
    request = None
    try:
        with queue.Registration(project) as ticket:
            if name and not dry_run and (earlier := cleanup.complete_earlier_finish(home, name)):
                return earlier
            request = preflight.build_request(project, name).replace(accept_config=accept_config)
            outcome = _land(home, request, ticket, draft=draft, dry_run=dry_run)
        while isinstance(outcome, Declined):
            if not stacking.wait_for_parent(home, request, outcome):
                raise outcome.to_error()
            with queue.Registration(project) as ticket:
                outcome = _land(home, request, ticket, draft=draft, dry_run=dry_run)
    except GitextError as refusal:
        if request and not dry_run:
            _announce_refusal(home, request, refusal)
        raise
    finished = outcome if isinstance(outcome, Finished) else cleanup.clean_up(home, request, outcome)
    if not dry_run:
        _announce_landing(home, request, finished)
    return finished


def _land(
    home: Project, request: LandingRequest, ticket: Ticket, *, draft: bool, dry_run: bool
) -> Landed | Declined | Finished:
    """Makes one attempt to land. A proposal or a dry run returns Finished, as it leaves nothing to clean up."""
    if preflight.read_workflow_config(home, request).workflow == "pull-request":
        ticket.discard()
        return pull_request.finish(home, request, draft=draft, dry_run=dry_run)

    admitted = admit(home, request, _ensure_default_tip(home, dry_run=dry_run))
    if not dry_run:
        plan_gate.renew_claim(home, admitted)
    if not admitted.loans:
        plan_gate.judge(home, admitted)
    # Only a parent with a worktree may yet land ahead of it, so for any other the trial replay refuses at once.
    if dry_run or not all(loan.worktree for loan in admitted.loans):
        replayed = replay(home, admitted, admitted.default_tip)
        return cleanup.describe_finish(
            home, request, Landed(commit=replayed.tip, commits=replayed.commits, notices=replayed.notices)
        )
    ticket.submit(admitted)
    return _wait_for_outcome(home, ticket)


def _ensure_default_tip(project: Project, *, dry_run: bool) -> str:
    """Returns the default branch's tip, first creating the branch from its upstream if this clone lacks it."""
    if tip := project.default_tip():
        return tip
    upstream = project.upstream_tip()
    if upstream is None:
        raise preflight.build_no_default_branch_error(project)
    if not dry_run:
        creation = refs.RefUpdate(ref=project.default_ref, old=None, new=upstream)
        refs.swap(project.repo, [creation], "gitext: follow upstream")
    return upstream


def _wait_for_outcome(project: Project, ticket: Ticket) -> Landed | Declined:
    """Waits for an outcome, and lands everyone itself whenever the lock is free."""
    lock = queue.landing_lock(project)
    polls = 0
    while (outcome := ticket.read_outcome()) is None:
        if not lock.acquire(wait=False):
            polls += 1
            if polls % 15 == 0:
                project.listener.progress(f"Waiting to land. {queue.read_activity(project)}".strip())
            time.sleep(queue.POLL_SECONDS)
            continue
        try:
            if ticket.read_outcome() is None:
                branch_move.complete_interrupted(project)
                batch.land_waiting(project, ticket)
        finally:
            lock.release()
    return outcome


def _announce_landing(project: Project, request: LandingRequest, outcome: Finished) -> None:
    """Tells the triggers that the branch has landed, unless it was only proposed or had nothing new."""
    pull = outcome.pull_request
    if pull and pull.state == "merged":
        commit = pull.merge_commit or pull.head
        events.fire_event(project, _build_event("landed", request, commit), once=commit)
    elif not pull and outcome.commits and outcome.commit:
        events.fire_event(project, _build_event("landed", request, outcome.commit))


def _announce_refusal(project: Project, request: LandingRequest, refusal: GitextError) -> None:
    """Tells the triggers that the branch was refused."""
    event = _build_event("landing-failed", request, request.tip)
    events.fire_event(project, event.replace(result=refusal.code, message=refusal.message[:_MAX_EVENT_MESSAGE]))


def _build_event(name: str, request: LandingRequest, commit: str) -> Event:
    owner = request.label.owner if request.label else request.via or request.actor
    return Event(name=name, owner=owner, commit=commit, branch=request.branch, worktree=request.path or "")
