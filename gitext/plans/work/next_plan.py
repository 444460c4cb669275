"""Decides which plan a worker may claim."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from gitext.errors import NoAnswer, Refusal
from gitext.plans.claims import leases, ledger
from gitext.plans.claims.ledger import Claim, Ledger
from gitext.plans.work.activity import Activity
from gitext.plans.work.board import OVERLAP, Board, BoardEntry
from gitext.plans.work.joint_board import JointBoard
from gitext.project.project import Project
from gitext.project.siblings import Member
from gitext.text import counted

_REASONS_SHOWN = 10


def claim_next(project: Project, owner: str, *, local: bool = False, favourites: Sequence[str] = ()) -> Claim:
    """Claims the best plan that is ready. An owner that holds a plan gets that one again, so a retry never hoards."""
    renew_claims(project)
    return leases.take(
        project, owner, lambda current: choose_plan(project, Board(project, current), owner, favourites), local=local
    )


def choose_plan(project: Project, board: Board, owner: str, favourites: Sequence[str] = ()) -> str:
    """Returns the plan that the owner holds, else the best that is ready. Raises NoAnswer if there is none.

    `favourites` go first, in their order, if they are ready.
    """
    if held := board.find_held_plan(owner):
        return held
    ranked = board.ranked()
    ready = dict.fromkeys(entry.id for entry in ranked if not entry.blockers)
    if best := next((plan_id for plan_id in (*favourites, *ready) if plan_id in ready), None):
        return best
    raise _explain_nothing_ready(ranked, "git repo next")


def claim_next_among(members: Sequence[Member], owner: str, *, local: bool) -> tuple[Member, Claim]:
    """Claims in the repository that has the best plan. If its remote knows of none after all, the next is asked."""
    favourites: dict[Member, list[str]] = {}
    for member, plan_id in list_choices(JointBoard(members), owner):
        favourites.setdefault(member, []).append(plan_id)
    *first, last = favourites
    for member in first:
        with contextlib.suppress(NoAnswer):
            return member, claim_next(member.project, owner, local=local, favourites=favourites[member])
    return last, claim_next(last.project, owner, local=local, favourites=favourites[last])


def list_choices(joint: JointBoard, owner: str) -> list[tuple[Member, str]]:
    """Lists the plan that the owner holds, else those that are ready, best first. Raises NoAnswer for none."""
    for member, board in joint.boards.items():
        if held := board.find_held_plan(owner):
            return [(member, held)]
    ranked = joint.ranked()
    if ready := [(each.member, each.entry.id) for each in ranked if not each.entry.blockers]:
        return ready
    raise _explain_nothing_ready([each.seen_from_home() for each in ranked], "git repo next --all-repos")


def _explain_nothing_ready(ranked: list[BoardEntry], listing: str) -> NoAnswer:
    """`listing` is the command that shows them all."""
    shown = ranked[:_REASONS_SHOWN]
    return NoAnswer(
        "NOTHING_READY",
        f"No plan is ready: {counted(len(ranked), 'is', 'are')} held up." if ranked else "No plan is left to do.",
        details=[f"{entry.id}: {entry.blockers[0].message}" for entry in shown],
        remediation=listing if ranked else "git repo plan new",
        fields={"waiting": shown},
        retryable=bool(ranked),
    )


def claim_plan(
    project: Project, plan_id: str, owner: str, *, local: bool = False, taking_over: str | None = None
) -> Claim:
    renew_claims(project)

    def choose(current: Ledger) -> str:
        require_claimable(project, Board(project, current), plan_id, owner, taking_over)
        return plan_id

    return leases.take(project, owner, choose, local=local)


def require_claimable(project: Project, board: Board, plan_id: str, owner: str, taking_over: str | None = None) -> None:
    """Refuses a plan that the owner may not claim.

    A named plan may be claimed before it is ready, but not beside live work. `taking_over` is the nonce of a claim that
    may be replaced.
    """
    plan = board.catalog.find(plan_id)
    if plan.id not in board.open:
        state = "a roadmap" if plan.is_roadmap else "archived" if plan.archived else "done"
        raise Refusal("PLAN_NOT_OPEN", f"{plan.id} is {state}, so it cannot be claimed.", remediation="git repo next")
    held = board.claims.get(plan.id)
    if held and not held.belongs_to(owner, project.actor) and held.nonce != taking_over:
        raise leases.held_refusal(held)
    for blocker in board.blockers([plan])[plan.id]:
        if blocker.code == OVERLAP:
            message = f"{plan.id} cannot be claimed now. {blocker.message}"
            raise Refusal("CLAIM_OVERLAPS", message, remediation="git repo next", retryable=True)


def renew_claims(project: Project) -> None:
    """Puts on record what commits in this clone's worktrees have renewed, for other clones to see."""
    if project.repo.resolve(ledger.REF):
        leases.renew_since(project, Activity(project).times)
