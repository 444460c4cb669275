"""The changes to a stored plan that keep its scope, and so its approvals."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.errors import Refusal
from gitext.plans import revisions, text_edits
from gitext.plans.model import ORDER, Document, Plan, PlanStatus
from gitext.project.project import Project
from gitext.text import some


def tick(project: Project, plan_id: str, numbers: Sequence[str], *, done: bool = True) -> Plan:
    """Ticks or unticks boxes. A roadmap is done once all its boxes are ticked; a plan only when it has landed."""
    numbers = [number.strip().rstrip(".") for number in numbers]

    def change(document: Document) -> Document:
        ticked = text_edits.set_ticks(document, resolve_boxes(document, numbers), done=done)
        return ticked.with_front(status=_roadmap_status(ticked)) if ticked.is_roadmap else ticked

    return revisions.update(project, plan_id, change, f"{'Tick' if done else 'Untick'} {', '.join(numbers)}")


def resolve_boxes(document: Document, given: Sequence[str]) -> list[str]:
    """Returns box numbers as the plan writes them, and refuses one that it lacks. `t3` finds T3, and `2` finds 02."""
    known = [box.number for box in document.boxes]
    spellings = {number.lstrip("0") or number: number for number in known if number.isdecimal()}
    spellings |= {number.lower(): number for number in known} | {number: number for number in known}
    if unknown := [number for number in given if number not in spellings]:
        plan_id = document.front.id
        raise Refusal(
            "BOX_UNKNOWN",
            f"{plan_id} has no box {some(unknown)}. Its boxes are {some(known, 30) or 'none'}.",
            remediation=f"git repo plan show {plan_id}",
        )
    return [spellings[number] for number in given]


def _roadmap_status(roadmap: Document) -> str | None:
    if all(box.done for box in roadmap.boxes):
        return "done"
    has_begun = roadmap.front.status == "done" or any(box.done for box in roadmap.boxes if box.section == ORDER)
    return "in-progress" if has_begun and roadmap.front.status != "blocked" else roadmap.front.status


def set_status(project: Project, plan_id: str, status: PlanStatus) -> Plan:
    return revisions.update(
        project, plan_id, lambda document: document.with_front(status=status), f"Set it to {status}"
    )


def set_priority(project: Project, plan_id: str, priority: int) -> Plan:
    return revisions.update(
        project, plan_id, lambda document: document.with_front(priority=priority), f"Set its priority to {priority}"
    )


def set_archived(project: Project, plan_id: str, archived: bool) -> Plan:
    summary = "Archive" if archived else "Restore"
    return revisions.update(project, plan_id, lambda document: document.with_front(archived=archived), summary)


def log_mistake(project: Project, plan_id: str, entry: str) -> Plan:
    # An argument may hold bytes that are not UTF-8, and a plan may not.
    words = entry.encode(errors="replace").decode().split()
    line = f"- {' '.join(words).removeprefix('- ')}"
    return revisions.update(
        project, plan_id, lambda document: text_edits.with_mistakes(document, [line]), "Log a mistake"
    )
