"""Starts the lander, the one process of an account that lands its queued branches."""

from __future__ import annotations

from gitext.project.project import Project
from gitext.workflow.landing import batch, branch_move, queue


def ensure_running(project: Project) -> None:
    """Sees to it that the queued branches get landed."""
    if queue.list_waiting(project) and not queue.is_lander_running(project):
        run_in_foreground(project)


def run_in_foreground(project: Project) -> None:
    """Lands the queued branches in this process, and returns when none is left."""
    with queue.lander_lock(project), queue.landing_lock(project):
        branch_move.complete_interrupted(project)
        if tickets := queue.list_waiting(project):
            batch.land_waiting(project, tickets[0])
