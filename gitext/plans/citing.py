"""The rule that a full plan cites the lessons for the files that it may change."""

from __future__ import annotations

import re

from gitext.lessons import matching
from gitext.markdown import Fault
from gitext.plans import editing
from gitext.plans.model import PLAN, Document
from gitext.project import Project

WATCH_OUTS = "Watch-outs"


def uncited(project: Project, document: Document, saved: Document | None) -> list[Fault]:
    """A save that keeps the scope is exempt, as citing a newer lesson would void the plan's approval."""
    if document.kind != PLAN or (saved and editing.scope(saved) == editing.scope(document)):
        return []
    globs = [*document.front.paths, *(path for box in document.boxes for path in box.parallel or ())]
    words = set(re.findall(r"[\w-]+", document.text_of(WATCH_OUTS).lower()))
    section = document.section(WATCH_OUTS)
    return [
        Fault(
            line=document.first_line + section.start if section else None,
            problem=f"{WATCH_OUTS} must cite the lesson {lesson.slug}, which concerns these paths: {lesson.title}",
        )
        for lesson in matching.for_patterns(project, globs)
        if lesson.slug not in words
    ]
