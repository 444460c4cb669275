"""Fills the current repository with COUNT plans and lessons. Half the plans are approved, and a third need another."""

from __future__ import annotations

import sys

from gitext.git.repository import Repository
from gitext.plans import parser, revisions
from gitext.plans.lessons.edits import put_many
from gitext.plans.lessons.model import Lesson, LessonText
from gitext.plans.model import FAST_PLAN
from gitext.plans.templates import TEMPLATES
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import ApprovalRecord


def fill(project: Project, count: int) -> None:
    template = parser.parse(TEMPLATES[FAST_PLAN].encode())[0]
    documents = [
        template.with_front(
            id=f"plan-{number}",
            serial=number + 1,
            name=f"plan-{number}",
            status="ready",
            paths=(f"src/area{number}/**", f"tests/test_area{number}.py"),
            depends_on=(f"plan-{number - 1}",) if number % 3 == 2 else (),
        )
        for number in range(count)
    ]
    plans = revisions.write(
        project, [revisions.PlanChange(old=None, document=it, summary="Create") for it in documents]
    )
    approvals = [
        ApprovalRecord.new(project, it.scope, plan=it.id, revision=it.revision, decision="approve") for it in plans[::2]
    ]
    store.append(project, approvals)
    texts = [
        LessonText(title=f"Lesson {number}", paths=(f"src/area{number}/**",), mistake="It broke.", fix="Test it first.")
        for number in range(count)
    ]
    put_many(project, [Lesson(slug=f"lesson-{number}", text=text) for number, text in enumerate(texts)])


if __name__ == "__main__":
    fill(Project(Repository.discover()), int(sys.argv[1]))
