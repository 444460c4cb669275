"""Shows the lessons for the files of a commit in progress, each once in a worktree."""

from __future__ import annotations

import os

from gitext.git import index, refs
from gitext.plans.lessons.model import REF
from gitext.project.project import Project

MAX_LESSONS = 5
MAX_FILES = 2000


def show_hints(project: Project) -> None:
    """Warns of each lesson that concerns a staged file. A hint must never stop a commit, so nothing is raised."""
    try:
        if not refs.tip_of(project.repo, REF):
            return
        from gitext.plans.lessons import matches

        # `commit -a` and `commit PATH` stage into a temporary index.
        paths = index.list_paths(project.repo, os.environ.get("GIT_INDEX_FILE"))[:MAX_FILES]
        for lesson in matches.not_yet_shown(project, paths, limit=MAX_LESSONS):
            project.listener.warn(f"The lesson {lesson.slug} concerns this commit: {lesson.title}\n  Fix: {lesson.fix}")
    except Exception:
        # Any lessons command reports the same cause.
        return
