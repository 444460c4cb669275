"""Adds notes to a plan's journal, and judges the text of a note or a handoff."""

from __future__ import annotations

from gitext.errors import UsageError
from gitext.plans import progress, revisions
from gitext.plans.claims import leases
from gitext.plans.work import journal_entries
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import NoteRecord

MAX_TEXT = 4000


def validate_text(text: str) -> str:
    """Tidies the text of a note or a handoff, and refuses one that is empty or too long."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    if not 0 < len(text) <= MAX_TEXT:
        message = f"The text must have between 1 and {MAX_TEXT} characters, and has {len(text)}."
        raise UsageError("TEXT_SIZE", message, remediation="Say in a few sentences what the next reader needs.")
    return text


def add_note(project: Project, plan_id: str, text: str, *, topic: str, step: str | None) -> NoteRecord:
    step = step.strip().rstrip(".") if step else None
    if step:
        (step,) = progress.resolve_boxes(revisions.load(project, plan_id).document, [step])
    subject = journal_entries.subject_of(project, plan_id)
    note = NoteRecord.new(project, subject, plan=plan_id, topic=topic, step=step, text=validate_text(text))
    note = store.rank_last(project, note)
    store.append(project, [note])
    leases.renew(project, plan_id)
    return note
