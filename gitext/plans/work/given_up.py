"""Tells a plan that `work` has given up on, which `work ID` takes up again, from one that a person has blocked."""

from __future__ import annotations

from gitext.plans.work import journal_entries
from gitext.project.project import Project
from gitext.project.records.kinds import NoteRecord

NOTE_OPENING = "Blocked by work after"
ANY_WORKER = "--agent HOST"


def is_given_up(project: Project, plan_id: str) -> bool:
    """Says whether the last note in the plan's journal is the one with which `work` blocked it."""
    written = [entry for entry in journal_entries.read(project, plan_id) if isinstance(entry, NoteRecord)]
    return bool(written) and written[-1].text.startswith(NOTE_OPENING)
