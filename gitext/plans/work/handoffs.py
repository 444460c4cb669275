"""Hands a plan's work to the next worker, in this clone or another."""

from __future__ import annotations

from gitext.errors import NoAnswer, Refusal
from gitext.git import refs
from gitext.plans.claims import leases, ledger
from gitext.plans.claims.ledger import Claim
from gitext.plans.work import journal, journal_entries, next_plan
from gitext.plans.work.board import Board
from gitext.plans.work.notes import validate_text
from gitext.project.actors import same_actor
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import HandoffRecord, PickupRecord
from gitext.text import shell_word, some

_FILES_KEPT = 100


def hand_off(project: Project, plan_id: str, text: str) -> HandoffRecord:
    """Records a handoff. The claim stays until a pickup takes it over, so `next` does not start the plan afresh."""
    board = Board(project)
    claim, worktree = board.claims.get(plan_id), board.activity.worktrees.get(plan_id)
    if plan_id not in board.open:
        raise Refusal("PLAN_NOT_OPEN", f"{plan_id} has no work left to hand off.", remediation="git repo next")
    if claim and not same_actor(claim.actor, project.actor):
        raise leases.held_refusal(claim)
    work = journal.progress_in(project, worktree) if worktree else _progress_of_last_handoff(project, plan_id)
    handoff = HandoffRecord.new(
        project,
        journal_entries.subject_of(project, plan_id),
        plan=plan_id,
        text=validate_text(text),
        claim=claim.nonce if claim else None,
        phase=worktree.label.phase if worktree else None,
        branch=work.branch,
        tip=work.tip,
        files=work.files[:_FILES_KEPT],
    )
    handoff = store.append_unless_repeated(project, store.rank_last(project, handoff))
    leases.renew(project, plan_id)
    if work.uncommitted:
        project.listener.warn(f"Not committed, so only this clone has: {some(work.uncommitted)}")
    return handoff


def _progress_of_last_handoff(project: Project, plan_id: str) -> journal.PlanProgress:
    """Returns the commits that the last handoff named, so that handing on without a worktree does not drop them."""
    last = journal.find_latest_handoff(journal_entries.read(project, plan_id))
    return journal.PlanProgress(branch=last.branch, tip=last.tip, files=last.files) if last else journal.PlanProgress()


def push_command(project: Project, handoff: HandoffRecord) -> str | None:
    """Returns the command that sends the commits to other clones, if this one has them and the remote lacks them."""
    if not (project.remote and handoff.tip and handoff.branch):
        return None
    # A handoff that is passed on names another clone's branch.
    if project.repo.resolve(refs.HEADS + handoff.branch) != handoff.tip:
        return None
    is_pushed = project.repo.resolve(f"refs/remotes/{project.remote}/{handoff.branch}") == handoff.tip
    return None if is_pushed else f"git push {shell_word(project.remote)} {shell_word(handoff.branch)}"


def pick_up(project: Project, given: str | None, owner: str, *, local: bool = False) -> Claim:
    """Takes over the claim of a plan's handoff; by default, of the oldest that waits."""
    chosen: list[HandoffRecord] = []

    def choose(current: ledger.Ledger) -> str:
        chosen[:] = [choose_handoff(project, Board(project, current), given, owner)]
        return chosen[0].plan

    claim = leases.take(project, owner, choose, local=local)
    handoff = chosen[0]
    if not any(
        isinstance(entry, PickupRecord) and entry.handoff == handoff.id
        for entry in journal_entries.read(project, claim.plan)
    ):
        pickup = PickupRecord.new(project, handoff.subject, plan=claim.plan, handoff=handoff.id, owner=owner)
        store.append(project, [pickup])
    return claim


def choose_handoff(project: Project, board: Board, given: str | None, owner: str) -> HandoffRecord:
    """Returns the handoff to pick up: the named plan's, else that of the owner's plan, else the oldest that waits."""
    plan_id = board.catalog.find(given).id if given else board.find_held_plan(owner)
    found = journal.find_latest_handoff(journal_entries.read(project, plan_id)) if plan_id else None
    if found is None and not given:
        found = next(iter(journal.find_waiting_handoffs(project, board).values()), None)
    if found is None:
        message = f"No handoff of {plan_id} has reached this clone." if given else "No handoff is waiting."
        raise NoAnswer("NO_HANDOFF", message, remediation="Have its author run: git repo sync")
    next_plan.require_claimable(project, board, found.plan, owner, found.claim)
    return found
