"""Tells a lander that is at work from one that is stopped, as by Ctrl-Z. Both hold the lander's lock."""

from __future__ import annotations

from typing import Literal

from gitext import job_control, locks
from gitext.project.project import Project

LanderState = Literal["running", "stopped", "absent"]


def read(project: Project, account: int | None = None) -> LanderState:
    """Says how an account's lander stands, by default this one's."""
    lock = project.lander_lock(account)
    if not locks.is_held(lock.path):
        return "absent"
    return "stopped" if _find_stopped_holder(lock) else "running"


def resume_if_stopped(project: Project) -> None:
    """Lets this account's lander go on, with the git processes of its job."""
    if holder := _find_stopped_holder(project.lander_lock()):
        job_control.resume(holder)


def _find_stopped_holder(lock: locks.Lock) -> int | None:
    noted = lock.read_noted_holder()
    return noted if noted and job_control.is_stopped(noted) and job_control.has_open(noted, lock.path) else None
