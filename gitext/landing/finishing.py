"""`finish`: validates a worktree, waits for its branch to land, and cleans up."""

from __future__ import annotations

import time

from gitext import override
from gitext.errors import GitextError
from gitext.git import refs
from gitext.guard import kept
from gitext.landing import queue, subject
from gitext.landing.admission import admit
from gitext.landing.queue import Ticket
from gitext.landing.request import CheckSummary, Declined, Landed, Request
from gitext.project import Project
from gitext.value import Value
from gitext.worktrees import registry, removing, trash


class Finished(Value):
    name: str | None
    branch: str | None
    default_branch: str
    commit: str | None
    commits: int
    batch: int = 0
    checks: tuple[CheckSummary, ...] = ()
    removed: bool = False
    kept_because: str | None = None
    notices: tuple[str, ...] = ()


def finish(project: Project, name: str | None, *, accept_config: bool = False, dry_run: bool = False) -> Finished:
    if accept_config:
        override.refuse_agent(project, "accept a config")
    home = project.from_home()
    with queue.Registration(project) as ticket:
        if name and not dry_run and (earlier := _finished_earlier(home, name)):
            return earlier
        request = subject.request_for(project, name).replace(accept_config=accept_config)
        admitted = admit(home, request, _default_tip(home))
        if dry_run:
            from gitext.landing.replay import replay

            replayed = replay(home, admitted, admitted.default_tip)
            return _described(
                home, request, Landed(commit=replayed.tip, commits=replayed.commits, notices=replayed.notices)
            )
        ticket.submit(admitted)
        outcome = _wait(home, ticket)
    if isinstance(outcome, Declined):
        raise outcome.error()
    return clean_up(home, request, outcome)


def _finished_earlier(project: Project, name: str) -> Finished | None:
    """Completes the clean-up of a run that was killed after its branch had landed."""
    with registry.lock(project, name):
        entry = trash.complete(project, name)
    if entry is None or entry.reason != "landed" or registry.find(project, name):
        return None
    default = project.default_branch
    return Finished(name=name, branch=entry.branch, default_branch=default, commit=None, commits=0, removed=True)


def _default_tip(project: Project) -> str:
    if tip := project.default_tip():
        return tip
    upstream = project.upstream_tip()
    if upstream is None:
        raise subject.no_default_branch(project)
    refs.swap(
        project.repo, [refs.RefUpdate(ref=project.default_ref, old=None, new=upstream)], "gitext: follow upstream"
    )
    return upstream


def _wait(project: Project, ticket: Ticket) -> Landed | Declined:
    """Waits for an outcome, and lands everyone itself whenever the lock is free."""
    lock = queue.landing_lock(project)
    polls = 0
    while (outcome := ticket.outcome()) is None:
        if not lock.acquire(wait=False):
            polls += 1
            if polls % 15 == 0:
                project.listener.progress(f"Waiting to land. {queue.activity(project)}".strip())
            time.sleep(queue.POLL_SECONDS)
            continue
        try:
            if ticket.outcome() is None:
                from gitext.landing import advancing, batch

                advancing.complete(project)
                batch.land_waiting(project, ticket)
        finally:
            lock.release()
    return outcome


def clean_up(project: Project, request: Request, landed: Landed) -> Finished:
    finished = _described(project, request, landed)
    if request.label is None:
        return finished.replace(kept_because="gitext does not manage it")
    if landed.left_out:
        kept_ref = kept.keep(project, request.tip)
        finished = finished.replace(notices=(*finished.notices, f"The branch as it was is kept as {kept_ref}"))
    try:
        with registry.lock(project, request.label.name):
            reason = _remove(project, request, request.label.name)
    except GitextError as error:
        error.message = f"{request.branch} has landed, but its worktree could not be cleaned up. {error.message}"
        raise
    trash.empty_old(project)
    return finished.replace(removed=reason is None, kept_because=reason)


def _remove(project: Project, request: Request, name: str) -> str | None:
    """Takes the worktree away, or says why it stays."""
    worktree = registry.find(project, name)
    if worktree is None:
        return None
    moved_on = "it has a commit that was made meanwhile"
    if worktree.checkout.branch != request.branch:
        return "it is on another branch now"
    if project.repo.resolve(worktree.checkout.head) != request.tip:
        return moved_on
    if reason := removing.reason_to_stay(project, worktree):
        return reason
    return None if trash.discard(project, worktree, request.tip, reason="landed", delete_branch=True) else moved_on


def _described(project: Project, request: Request, landed: Landed) -> Finished:
    return Finished(
        name=request.label.name if request.label else None,
        branch=request.branch,
        default_branch=project.default_branch,
        commit=landed.commit,
        commits=landed.commits,
        batch=landed.batch,
        checks=landed.checks,
        notices=landed.notices,
    )
