"""Completes a landing that was killed, for `doctor`."""

from __future__ import annotations

from gitext import locks
from gitext.landing import advancing, queue
from gitext.project import Project


def is_interrupted(project: Project) -> bool:
    return advancing.is_interrupted(project) and not locks.is_held(queue.landing_lock(project).path)


def recover(project: Project) -> None:
    with queue.landing_lock(project):
        advancing.complete(project.from_home())
