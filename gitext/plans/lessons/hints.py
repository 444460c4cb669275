"""Shows the lessons for the files of a commit in progress, each once in a worktree."""

from __future__ import annotations

import os

from gitext.git import index
from gitext.plans.lessons.model import REF
from gitext.project.project import Project

MAX_LESSONS = 5
MAX_FILES = 2000


class Hints:
    """Git lists the files while the hook judges the message. A hint must never stop a commit, so nothing is raised."""

    def __init__(self, project: Project) -> None:
        self._project = project
        try:
            has_lessons = index.tip_of(project.repo, REF)
            # `commit -a` and `commit PATH` stage into a temporary index.
            self._listing = index.list_paths(project.repo, os.environ.get("GIT_INDEX_FILE")) if has_lessons else None
        except Exception:
            self._listing = None

    def show(self) -> None:
        if self._listing is None:
            return
        try:
            from gitext.plans.lessons import matches

            paths = self._listing.finish().fields[:MAX_FILES]
            for it in matches.not_yet_shown(self._project, paths, limit=MAX_LESSONS):
                self._project.listener.warn(f"The lesson {it.slug} concerns this commit: {it.title}\n  Fix: {it.fix}")
        except Exception:
            # Any lessons command reports the same cause.
            return
