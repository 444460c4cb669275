"""The step after a worker has ended: it lands the branch, or sends the plan back, or blocks it.

It can be repeated, as everything that it goes by is still there the second time.
"""

from __future__ import annotations

import contextlib
import os

from gitext.agents.fleet import assignments, claiming, rules, starting, workers
from gitext.agents.fleet.assignments import Assignment
from gitext.agents.fleet.settings import WorkSettings
from gitext.agents.fleet.workers import WorkerEnding
from gitext.checks.triggers import events
from gitext.errors import GitextError, NoAnswer, Refusal, UsageError
from gitext.plans import progress, revisions
from gitext.plans.work import given_up, notes
from gitext.project import registry, review_holds
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.text import counted, excerpt, shell_word
from gitext.workflow.finish import FinishOptions, finish_branches
from gitext.workflow.landing import cleanup, preflight, queue
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.request import Declined
from gitext.workflow.updating.update import UpdateOptions, update_checkout
from gitext.workflow.worktrees import own_work

_LONGEST_REASON = 1000


def land_work(project: Project, settings: WorkSettings, assignment: Assignment) -> Assignment:
    """Returns the assignment at its next stage, or on hold."""
    ending = workers.poll(assignments.locate_run(project, assignment), assignment.since) or WorkerEnding(how="lost")
    worktree = registry.find(project, assignment.name or assignment.plan)
    if _is_done(project, assignment):
        return _conclude_done(project, assignment, worktree)
    if ending.how == "unstarted":
        hint = "Give the program and each of its arguments as separate words after --"
        fault = UsageError("COMMAND_NOT_RUN", f"The worker cannot be run. {ending.fault}", remediation=hint)
        return starting.end_without_landing(project, settings, assignment.move_to("failed"), fault)
    try:
        claiming.ensure_claim(project, settings, assignment)
        starting.refuse_withdrawn(project, assignment.plan)
    except Refusal as refusal:
        if _is_done(project, assignment):
            return _conclude_done(project, assignment, worktree)
        return starting.end_without_landing(project, settings, assignment.move_to("dropped"), refusal)
    if ending.how == "stopped":
        cut_off = assignment.problem or Declined.from_error(Refusal("WORKER_FAILED", "The worker was interrupted."))
        return assignment.move_to("queued", attempt=assignment.attempt - 1, problem=cut_off)
    if worktree is None or not worktree.checkout.exists:
        restore = f"git repo worktree restore {shell_word(assignment.name or assignment.plan)}"
        gone = Refusal("WORKTREE_UNKNOWN", "Its worktree was removed before it landed.", remediation=restore)
        return _block(project, settings, assignment, gone)

    try:
        if failure := rules.judge_ending(ending, assignments.read_last_output(project, assignment)):
            raise failure
        finished = _finish(project, worktree, may_leave_conflict=assignment.attempt < settings.attempts)
    except GitextError as error:
        if _is_done(project, assignment):
            return _conclude_done(project, assignment, registry.find(project, worktree.name))
        return _respond(project, settings, assignment, error)
    if not _is_done(project, assignment):
        # The worktree was for one phase or another target, or the default branch had its changes already.
        claiming.release(project, settings, assignment)
        return _note_landing(assignment, finished).replace(notice="That did not complete the plan, which stays open.")
    return _note_landing(assignment, finished)


def has_review_ended(project: Project, assignment: Assignment) -> bool:
    """Tells whether a branch that was held for review no longer is, whatever the verdict."""
    if not (assignment.hold and assignment.hold.is_held):
        return False
    return review_holds.read(project, str(assignment.hold.fields["branch"])) is None


def _is_done(project: Project, assignment: Assignment) -> bool:
    return revisions.load(project, assignment.plan).document.front.status == "done"


def _conclude_done(project: Project, assignment: Assignment, worktree: Worktree | None) -> Assignment:
    """Ends a plan that has landed some other way: by the worker's own `finish`, by a killed one, or after a review."""
    landed = assignment.move_to("landed", problem=None)
    try:
        if worktree is None:
            cleanup.complete_earlier_finish(project, assignment.name or assignment.plan)
            return landed
        if _has_landed(project, worktree):
            return _note_landing(assignment, _run_finish(project, worktree))
    except GitextError as error:
        return landed.replace(notice=f"Its worktree stays. {error.message}")
    return landed.replace(notice=f"The worktree {worktree.name} stays: it has commits that did not land with the plan.")


def _note_landing(assignment: Assignment, finished: Finished) -> Assignment:
    notice = f"Its worktree stays: {finished.kept_because}." if finished.kept_because else ""
    return assignment.move_to("landed", problem=None, commit=finished.commit, notice=notice)


def _finish(project: Project, worktree: Worktree, *, may_leave_conflict: bool) -> Finished:
    """Lands the branch. A conflict is put in the worktree, for the next worker to mend."""
    if os.path.exists(os.path.join(worktree.checkout.git_dir, registry.UPDATE_FILE)):
        update_checkout(project, worktree.checkout, UpdateOptions())
        worktree = registry.find(project, worktree.name) or worktree
    _refuse_empty(project, worktree)
    try:
        return _run_finish(project, worktree)
    except Refusal as refusal:
        if refusal.code != "CONFLICT" or not may_leave_conflict:
            raise
    update_checkout(project, worktree.checkout, UpdateOptions())
    return _run_finish(project, worktree)


def _refuse_empty(project: Project, worktree: Worktree) -> None:
    """Refuses a branch with nothing to land, whose worktree `finish` would remove with the plan still undone."""
    view = registry.view_for(project, worktree.label)
    if _has_landed(project, worktree) and not queue.find_tickets(view, worktree.checkout.branch or ""):
        preflight.refuse_unready(project, worktree.checkout)
        raise Refusal("NO_COMMIT", "The worker made no commit.", remediation="Make the change, and commit it with git.")


def _has_landed(project: Project, worktree: Worktree) -> bool:
    tip, branch = project.repo.resolve(worktree.checkout.head), worktree.checkout.branch
    view = registry.view_for(project, worktree.label)
    return bool(tip and branch and own_work.has_landed(view, branch, tip, worktree.label))


def _run_finish(project: Project, worktree: Worktree) -> Finished:
    ((_name, ending),) = finish_branches(project, [worktree.name], FinishOptions())
    if isinstance(ending, GitextError):
        raise ending
    assert isinstance(ending, Finished)
    if ending.pull_request and ending.pull_request.state == "open":
        raise NoAnswer("PULL_REQUEST_OPEN", f"Its pull request waits to be merged: {ending.pull_request.url}")
    return ending


def _respond(project: Project, settings: WorkSettings, assignment: Assignment, error: GitextError) -> Assignment:
    match rules.choose_response(error, assignment.attempt, settings.attempts):
        case "hold":
            return assignment.replace(hold=Declined.from_error(error))
        case "retry":
            return assignment.move_to("queued", problem=Declined.from_error(error))
        case "block":
            return _block(project, settings, assignment, error)


def _block(project: Project, settings: WorkSettings, assignment: Assignment, cause: GitextError) -> Assignment:
    """Puts the reason in the plan's journal, without the worker's output: the journal is shared, and a log is not."""
    plan_id = assignment.plan
    reason = f"{given_up.NOTE_OPENING} {counted(assignment.attempt, 'attempt')}."
    try:
        text = f"{reason} {excerpt(cause.message, _LONGEST_REASON)}"
        notes.add_note(project, plan_id, text, topic="issue", step=None)
    except Refusal:
        # The refusal quotes something that looks like a secret.
        with contextlib.suppress(Refusal):
            notes.add_note(project, plan_id, f"{reason} {cause.code}", topic="issue", step=None)
    progress.set_status(project, plan_id, "blocked")
    events.needs_person(project, "blocked", f"{assignment.title} ({plan_id}) is blocked. {cause.message}")
    return starting.end_without_landing(project, settings, assignment.move_to("blocked"), cause)


def unblock(project: Project, plan_id: str) -> None:
    """Makes a plan ready again if `work` has blocked it, and nobody has written in its journal since."""
    is_blocked = revisions.load(project, plan_id).document.front.status == "blocked"
    if is_blocked and given_up.is_given_up(project, plan_id):
        notes.add_note(project, plan_id, "Given to work again.", topic="note", step=None)
        progress.set_status(project, plan_id, "in-progress")
