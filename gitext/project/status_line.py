"""Keeps what `status --line` prints, so that a prompt or a status bar never waits for the worktrees to be examined."""

from __future__ import annotations

import contextlib
import subprocess
import sys
import time

from gitext.git import process
from gitext.project.project import Project
from gitext.text import duration, one_line
from gitext.value import Value

FRESH_SECONDS = 10
_OLD_SECONDS = 120
_RETRY_SECONDS = 60
_KIND, _KEY = "status-line", b""


class StatusLine(Value):
    overall: str
    by_worktree: dict[str, str]
    """What the line begins with in each worktree, by its real path."""
    gathered: float
    refreshing: float = 0
    """When a process was started to gather it again."""

    def format_for(self, project: Project) -> str:
        own = self.by_worktree.get(project.repo.root or "")
        age = time.time() - self.gathered
        since = f"{duration(age)} ago" if age > _OLD_SECONDS else ""
        return one_line(" | ".join(filter(None, [own, self.overall, since])))


def store(project: Project, line: StatusLine) -> None:
    project.cache.put(_KIND, _KEY, line)


def recall(project: Project) -> str | None:
    """Returns the last line, if there is one. Unless that is fresh, a background process gathers the next."""
    line: StatusLine | None = project.cache.get(_KIND, _KEY)
    if line is None:
        return None
    now = time.time()
    if abs(now - line.gathered) > FRESH_SECONDS and abs(now - line.refreshing) > _RETRY_SECONDS:
        marked = line.replace(refreshing=now)
        store(project, marked)
        # Where the cache cannot be written, each call would start a process for nothing.
        if project.cache.get(_KIND, _KEY) == line:
            return None
        _refresh_in_background(project)
    return line.format_for(project)


def _refresh_in_background(project: Project) -> None:
    home = project.from_home().repo
    with contextlib.suppress(OSError):
        subprocess.Popen(
            # Without -P, Python would import from the repository's own files.
            [sys.executable, "-P", "-m", "gitext", "status", "--json"],
            cwd=home.root or home.git_dir,
            env=process.environment_without(*process.LOCAL_VARIABLES),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
