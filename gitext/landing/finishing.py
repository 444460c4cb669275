"""`finish`: validates a worktree, waits for its branch to land, and cleans up."""

from __future__ import annotations

import time

from gitext import override, parallel
from gitext.errors import GitextError
from gitext.git import refs
from gitext.landing import announcing, conclusion, planned, queue, subject
from gitext.landing.conclusion import Finished
from gitext.landing.queue import Ticket
from gitext.landing.request import Declined, Landed, Request
from gitext.project import Project

_FOR_THE_HOLDER = (
    "gitext.landing.admission",
    "gitext.landing.batch",
    "gitext.checks.jobs",
    "gitext.checks.landing_worktree",
)


def finish(
    project: Project, name: str | None, *, accept_config: bool = False, draft: bool = False, dry_run: bool = False
) -> Finished:
    if accept_config:
        override.refuse_agent(project, "accept a config")
    home = project.from_home()
    request = None
    try:
        with queue.Registration(project) as ticket:
            if name and not dry_run and (earlier := conclusion.finished_earlier(home, name)):
                return earlier
            # A crowd's waiters never need these, and would only take the cores from each other.
            if not dry_run and len(queue.waiting(project)) == 1:
                parallel.import_meanwhile(*_FOR_THE_HOLDER)
            request = subject.request_for(project, name).replace(accept_config=accept_config)
            outcome = _land(home, request, ticket, draft=draft, dry_run=dry_run)
        while isinstance(outcome, Declined):
            from gitext.landing import stacking

            if not stacking.wait_for_parent(home, request, outcome):
                raise outcome.error()
            with queue.Registration(project) as ticket:
                outcome = _land(home, request, ticket, draft=draft, dry_run=dry_run)
    except GitextError as refusal:
        if request and not dry_run:
            announcing.refused(home, request, refusal)
        raise
    finished = outcome if isinstance(outcome, Finished) else conclusion.clean_up(home, request, outcome)
    if not dry_run:
        announcing.finished(home, request, finished)
    return finished


def _land(
    home: Project, request: Request, ticket: Ticket, *, draft: bool, dry_run: bool
) -> Landed | Declined | Finished:
    """A proposal or a dry run is Finished already, as it leaves nothing to clean up."""
    if subject.config_for(home, request).workflow == "pull-request":
        from gitext.landing import proposing

        ticket.discard()
        return proposing.finish(home, request, draft=draft, dry_run=dry_run)
    from gitext.landing.admission import admit

    admitted = admit(home, request, _default_tip(home, dry_run=dry_run))
    if not dry_run:
        planned.note_activity(home, admitted)
    if not admitted.loans:
        planned.judge(home, admitted)
    # Only a parent with a worktree may yet land ahead of it, so for any other the trial replay refuses at once.
    if dry_run or not all(loan.worktree for loan in admitted.loans):
        from gitext.landing.replay import replay

        replayed = replay(home, admitted, admitted.default_tip)
        return conclusion.described(
            home, request, Landed(commit=replayed.tip, commits=replayed.commits, notices=replayed.notices)
        )
    ticket.submit(admitted)
    return _wait(home, ticket)


def _default_tip(project: Project, *, dry_run: bool) -> str:
    if tip := project.default_tip():
        return tip
    upstream = project.upstream_tip()
    if upstream is None:
        raise subject.no_default_branch(project)
    if not dry_run:
        creation = refs.RefUpdate(ref=project.default_ref, old=None, new=upstream)
        refs.swap(project.repo, [creation], "gitext: follow upstream")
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
