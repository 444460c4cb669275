"""Notes each candidate branch before it is pushed, so that this clone, and no other, deletes it after a crash."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator

from gitext import files, locks
from gitext.project import state_files
from gitext.project.project import Project
from gitext.value import Value

_FOLDER = "candidates"
_RETRY_SECONDS = 300


class NotedCandidate(Value):
    remote: str
    branch: str
    lock: str
    """The lock that is held while the branch is in use. Its path is whole, so a copy of the clone finds it held too."""


@contextlib.contextmanager
def note_while_in_use(project: Project, remote: str, branch: str) -> Iterator[NotedCandidate]:
    """Notes the branch. The note outlasts the block, until `forget` is called."""
    lock = locks.Lock(project.state("locks", f"candidate-{os.path.basename(branch)}"))
    with lock.for_long():
        # A push that outlives this process could make the branch after a sweep had looked for it.
        lock.share_with_children()
        noted = NotedCandidate(remote=remote, branch=branch, lock=lock.path)
        state_files.save(_locate(project, noted), noted)
        yield noted


def list_abandoned(project: Project, *, only_due: bool = False) -> list[NotedCandidate]:
    """Lists the branches that nobody uses. `only_due` leaves out those that were postponed a moment ago."""
    found = []
    for path in (project.state(_FOLDER, name) for name in files.names_in(project.state(_FOLDER))):
        noted = state_files.load(path, NotedCandidate)
        with contextlib.suppress(FileNotFoundError):
            if noted and not locks.is_held(noted.lock) and not (only_due and os.path.getmtime(path) > time.time()):
                found.append(noted)
    return found


def postpone(project: Project, noted: NotedCandidate) -> None:
    """Keeps other commands from trying to delete the branch for a while, as the remote may be out of reach."""
    due = time.time() + _RETRY_SECONDS
    with contextlib.suppress(FileNotFoundError):
        os.utime(_locate(project, noted), (due, due))


def forget(project: Project, noted: NotedCandidate) -> None:
    files.remove(_locate(project, noted))
    files.remove(project.state("locks", os.path.basename(noted.lock)))


def _locate(project: Project, noted: NotedCandidate) -> str:
    return project.state(_FOLDER, os.path.basename(noted.branch))
