"""The commit-msg hook: early feedback on the message that git is about to store, and the lessons for its files."""

from __future__ import annotations

from gitext.gates.messages.drafts import judge_commit_in_progress
from gitext.plans.lessons.hints import show_hints
from gitext.project.project import Project


def run(project: Project, arguments: list[str]) -> None:
    judge_commit_in_progress(project, arguments[0])
    show_hints(project)
