"""Hands a plan's work to the next worker, in this clone or another."""

from __future__ import annotations

from collections.abc import Iterable

from gitext.errors import NoAnswer, Refusal
from gitext.plans.claims import leases, ledger
from gitext.plans.claims.ledger import Claim
from gitext.plans.work import journal, next_plan
from gitext.plans.work.board import Board
from gitext.project.actors import same_actor
from gitext.project.project import Project
from gitext.project.records import ranking, store
from gitext.project.records.kinds import HandoffRecord, JournalRecord, PickupRecord
from gitext.text import shell_word, some

_FILES_KEPT = 100


def hand_off(project: Project, plan_id: str, text: str) -> HandoffRecord:
    """The claim stays until a pickup takes it over, so that `next` does not start the plan afresh."""
    board = Board(project)
    claim, worktree = board.claims.get(plan_id), board.activity.worktrees.get(plan_id)
    if plan_id not in board.open:
        raise Refusal("PLAN_NOT_OPEN", f"{plan_id} has no work left to hand off.", remediation="git repo next")
    if claim and not same_actor(claim.actor, project.actor):
        raise leases.held_refusal(claim)
    work = journal.progress_in(project, worktree) if worktree else _inherited(project, plan_id)
    handoff = HandoffRecord.new(
        project,
        journal.subject_of(project, plan_id),
        plan=plan_id,
        text=journal.checked_text(text),
        claim=claim.nonce if claim else None,
        phase=worktree.label.phase if worktree else None,
        branch=work.branch,
        tip=work.tip,
        files=work.files[:_FILES_KEPT],
    )
    handoff = store.append_unless_repeated(project, store.ranked(project, handoff))
    leases.renew(project, plan_id)
    if work.uncommitted:
        project.listener.warn(f"Not committed, so only this clone has: {some(work.uncommitted)}")
    return handoff


def _inherited(project: Project, plan_id: str) -> journal.Progress:
    """Someone who picks up and hands on without a worktree must not drop the commits."""
    last = latest(journal.entries(project, plan_id))
    return journal.Progress(branch=last.branch, tip=last.tip, files=last.files) if last else journal.Progress()


def push_command(project: Project, handoff: HandoffRecord) -> str | None:
    """What sends the commits to other clones, if the remote lacks them."""
    if not (project.remote and handoff.tip and handoff.branch):
        return None
    is_pushed = project.repo.resolve(f"refs/remotes/{project.remote}/{handoff.branch}") == handoff.tip
    return None if is_pushed else f"git push {shell_word(project.remote)} {shell_word(handoff.branch)}"


def latest(entries: Iterable[JournalRecord]) -> HandoffRecord | None:
    return next(iter(_standing(entries)), None)


def _standing(entries: Iterable[JournalRecord]) -> list[HandoffRecord]:
    return ranking.standing(entry for entry in entries if isinstance(entry, HandoffRecord))


def waiting(project: Project, board: Board) -> dict[str, HandoffRecord]:
    """By plan, the handoffs that nobody has picked up, oldest first."""
    records = store.read_many(project, JournalRecord, journal.noted_subjects(project, JournalRecord.NOTES))
    taken = {record.handoff for record in records if isinstance(record, PickupRecord)}
    last = {record.plan: record for record in _standing(records)}
    # A pickup's claim reaches the remote before its record does.
    taken |= {it.id for it in last.values() if it.plan in board.claims and board.claims[it.plan].nonce != it.claim}
    return {plan_id: it for plan_id, it in last.items() if it.id not in taken and plan_id in board.open}


def pick_up(project: Project, given: str | None, owner: str, *, local: bool = False) -> Claim:
    """Takes over the claim of a plan's handoff; by default, of the oldest that waits."""
    chosen: list[HandoffRecord] = []

    def choose(current: ledger.Ledger) -> str:
        chosen[:] = [available(project, Board(project, current), given, owner)]
        return chosen[0].plan

    claim = leases.take(project, owner, choose, local=local)
    handoff = chosen[0]
    if not any(
        isinstance(it, PickupRecord) and it.handoff == handoff.id for it in journal.entries(project, claim.plan)
    ):
        pickup = PickupRecord.new(project, handoff.subject, plan=claim.plan, handoff=handoff.id, owner=owner)
        store.append(project, [pickup])
    return claim


def available(project: Project, board: Board, given: str | None, owner: str) -> HandoffRecord:
    plan_id = board.catalog.find(given).id if given else next_plan.held_by(project, board, owner)
    found = latest(journal.entries(project, plan_id)) if plan_id else None
    if found is None and not given:
        found = next(iter(waiting(project, board).values()), None)
    if found is None:
        message = f"No handoff of {plan_id} has reached this clone." if given else "No handoff is waiting."
        raise NoAnswer("NO_HANDOFF", message, remediation="Have its author run: git repo sync")
    next_plan.admit(project, board, found.plan, owner, found.claim)
    return found
