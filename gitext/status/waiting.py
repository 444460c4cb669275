"""What only a person can move on."""

from __future__ import annotations

from gitext.project import Project
from gitext.value import Value
from gitext.work.board import BLOCKED, UNAPPROVED, Board


class Waiting(Value):
    plan: str
    code: str
    message: str
    command: str | None


def on_a_person(project: Project) -> tuple[Waiting, ...]:
    board = Board(project)
    if not board.open:
        return ()
    from gitext.work import handoffs

    blocked = [
        Waiting(plan=entry.id, code=blocker.code, message=blocker.message, command=blocker.command)
        for entry in board.ranked()
        for blocker in entry.blockers
        if blocker.code in (UNAPPROVED, BLOCKED)
    ]
    handed_off = [
        Waiting(
            plan=plan_id, code="handoff", message=f"{it.actor} handed it off.", command=f"git repo pickup {plan_id}"
        )
        for plan_id, it in handoffs.waiting(project, board).items()
    ]
    return (*handed_off, *blocked)
