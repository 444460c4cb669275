"""Completes a landing that was killed, for `doctor`."""

from __future__ import annotations

from gitext import locks
from gitext.project.project import Project
from gitext.workflow.landing import branch_move, queue


def is_interrupted(project: Project) -> bool:
    return branch_move.is_interrupted(project) and not locks.is_held(queue.landing_lock(project).path)


def recover(project: Project) -> None:
    with queue.landing_lock(project):
        branch_move.complete(project.from_home())
