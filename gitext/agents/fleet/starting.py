"""The step before a worker runs: it gives the plan a worktree, writes the brief and launches the worker."""

from __future__ import annotations

import os

from gitext import files
from gitext.agents.fleet import assignments, briefs, claiming, workers
from gitext.agents.fleet.assignments import Assignment
from gitext.agents.fleet.settings import WorkSettings
from gitext.agents.fleet.workers import WorkerJob
from gitext.errors import GitextError, Refusal
from gitext.git.process import LOCATION_VARIABLES
from gitext.plans import progress
from gitext.plans.work import journal, journal_entries, references
from gitext.plans.work.context import context
from gitext.project import ports, registry
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.project.siblings import SiblingMissing
from gitext.workflow.landing.request import Declined
from gitext.workflow.worktrees import plan_link

_BRIEF_BYTES = 32_000
_NAMES_TRIED = 10


def start_worker(project: Project, settings: WorkSettings, assignment: Assignment) -> Assignment:
    """Returns the assignment with its worker running, or dropped, or failed."""
    try:
        claiming.ensure_claim(project, settings, assignment)
        refuse_withdrawn(project, assignment.plan)
    except Refusal as refusal:
        return end_without_landing(project, settings, assignment.move_to("dropped"), refusal)
    try:
        worktree = _provide_worktree(project, assignment)
        plan_link.refresh_references(project, worktree)
        return _launch(project, settings, assignment, worktree)
    except GitextError as error:
        # Other plans may not need that sibling.
        is_its_own = isinstance(error, SiblingMissing) or error.code == "REFERENCE_UNKNOWN"
        return end_without_landing(project, settings, assignment.move_to("dropped" if is_its_own else "failed"), error)


def refuse_withdrawn(project: Project, plan_id: str) -> None:
    """Refuses a plan that someone has ended or blocked since it was claimed."""
    if plan_link.load_workable_plan(project, plan_id, None).document.front.status == "blocked":
        remediation = f"To carry on, set its status to ready: git repo plan edit {plan_id}"
        raise Refusal("PLAN_NOT_OPEN", f"{plan_id} was set to blocked.", remediation=remediation)


def end_without_landing(project: Project, settings: WorkSettings, ended: Assignment, cause: GitextError) -> Assignment:
    claiming.release(project, settings, ended)
    return ended.replace(problem=Declined.from_error(cause))


def _provide_worktree(project: Project, assignment: Assignment) -> Worktree:
    """Returns the worktree in which the plan was begun, or a new one."""
    if assignment.name and (worktree := _find_tied(project, assignment.name, assignment.plan)):
        return worktree
    plan_id = assignment.plan
    begun = [worktree.name for worktree in registry.list_managed(project) if worktree.label.plan == plan_id]
    handoff = journal.find_latest_handoff(journal_entries.read(project, plan_id))
    base = handoff.tip if handoff and handoff.tip and project.repo.find(handoff.tip) else None
    for name in (*begun, plan_id, *(f"{plan_id}-{number}" for number in range(2, _NAMES_TRIED))):
        try:
            # Even for one that is there, as a killed add leaves half a worktree, which only the next add clears away.
            plan_link.add_tied_worktree(project, name, plan_id, None, branch=None, base=base, carry=False, owner=None)
        except Refusal as refusal:
            if refusal.code != "WORKTREE_EXISTS":
                raise
        if worktree := _find_tied(project, name, plan_id):
            if name in begun:
                progress.set_status(project, plan_id, "in-progress")
            return worktree
    message = f"Every name for a worktree of {plan_id} is taken."
    raise Refusal("WORKTREE_EXISTS", message, remediation="git repo worktree prune")


def _find_tied(project: Project, name: str, plan_id: str) -> Worktree | None:
    worktree = registry.find(project, name)
    return worktree if worktree and worktree.label.plan == plan_id and worktree.checkout.exists else None


def _launch(project: Project, settings: WorkSettings, assignment: Assignment, worktree: Worktree) -> Assignment:
    started = assignment.replace(name=worktree.name, attempt=assignment.attempt + 1, run=os.urandom(4).hex())
    state = assignments.locate_run(project, started)
    brief = os.path.join(state, "brief.md")
    plan = context(project, started.plan, owner=started.owner, limit=_BRIEF_BYTES)
    files.write_atomically(brief, briefs.write_brief(started, plan, settings.attempts).encode())
    variables = {name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES}
    variables |= ports.worktree_variables(project, worktree.path) | {
        "PWD": worktree.path,
        "GITEXT_BRIEF": brief,
        "GITEXT_PLAN": started.plan,
        "GITEXT_ATTEMPT": str(started.attempt),
        "GITEXT_AGENT": settings.agent,
    }
    if plan.references:
        variables["GITEXT_REFERENCES"] = references.locate_folder(worktree.checkout.git_dir)
    job = WorkerJob(
        name=worktree.name,
        command=settings.command,
        worktree=worktree.path,
        variables=variables,
        brief=brief,
        log=assignments.begin_log(project, started),
        state=state,
        timeout=settings.timeout,
    )
    # On record first: a worker that nobody knew of would get a second one beside it.
    working = assignments.save(project, started.move_to("working"))
    try:
        settings.launcher.launch(job)
    except GitextError:
        workers.stop(state)
        raise
    return working
