"""Shows the lessons for the files of a commit in progress, each once in a worktree."""

from __future__ import annotations

import os

from gitext.git import staged
from gitext.lessons.model import REF
from gitext.project import Project

MAX_LESSONS = 5
MAX_FILES = 2000


def show_for_commit(project: Project) -> None:
    repo = project.repo
    try:
        if staged.tip_of(repo, REF) is None:
            return
        from gitext.lessons import matching

        # `commit -a` and `commit PATH` stage into a temporary index.
        paths = staged.paths(repo, os.environ.get("GIT_INDEX_FILE"))[:MAX_FILES]
        for lesson in matching.not_yet_shown(project, paths, limit=MAX_LESSONS):
            project.listener.warn(f"The lesson {lesson.slug} concerns this commit: {lesson.title}\n  Fix: {lesson.fix}")
    except Exception:
        # A hint must never stop a commit. Any lessons command reports the same cause.
        return
