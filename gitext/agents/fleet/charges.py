"""Moves one assignment from stage to stage, as its worker and its steps end."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from gitext.agents.fleet import assignments, landing, starting, workers
from gitext.agents.fleet.assignments import Assignment
from gitext.agents.fleet.settings import WorkSettings
from gitext.agents.fleet.steps import Step
from gitext.agents.fleet.watchers import Watcher
from gitext.errors import EnvironmentFailure
from gitext.locks import Lock
from gitext.plans.work.board import Board
from gitext.project.console import explain_exception
from gitext.project.project import Project
from gitext.project.siblings import Member
from gitext.workflow.landing.request import Declined

_FIRST_HOLD_SECONDS = 5
_LONGEST_HOLD_SECONDS = 600


class Charge:
    """An assignment whose lock this process holds."""

    def __init__(
        self,
        member: Member,
        settings: WorkSettings,
        watcher: Watcher,
        assignment: Assignment,
        lock: Lock,
        list_locks: Callable[[], list[Lock]],
    ) -> None:
        """`list_locks` gives the locks of all charges. A step may hold only its own."""
        self.assignment = assignment
        self.lock = lock
        self.step: Step | None = None
        self._member = member
        self._project = member.project
        self._settings = settings
        self._watcher = watcher
        self._list_locks = list_locks
        self._last_hold = ""
        self._pause: float = _FIRST_HOLD_SECONDS
        self._retry_at = 0.0

    def start_worker(self) -> None:
        self._begin_step(self.assignment.move_to("starting"), starting.start_worker)

    def advance(self) -> bool:
        """Does what is due, and tells whether a step has ended or begun."""
        has_step_ended = bool(self.step and self.step.poll(self._watcher.warn))
        if has_step_ended:
            self.step = None
            self._take_result()
        if self.step:
            return False
        assignment = self.assignment
        if assignment.stage == "working" and workers.poll(self._locate_run(assignment), assignment.since):
            self._watcher.hear("exited", self._member, assignment)
            self._begin_step(assignment.move_to("finishing"), landing.land_work)
        elif assignment.stage == "finishing" and assignment.hold is None:
            self._begin_step(assignment, landing.land_work)
        return has_step_ended or self.step is not None

    def resume(self) -> None:
        """Lifts the hold. An assignment that was starting waits for a slot again."""
        stage = "queued" if self.assignment.stage == "starting" else self.assignment.stage
        self.assignment = self.assignment.replace(stage=stage, hold=None)

    def resume_if_due(self, board: Board) -> None:
        """Takes up a held plan again once it is done or reviewed, and under `--follow` also after a pause."""
        if self.assignment.hold is None:
            return
        plan = board.catalog.plans.get(self.assignment.plan)
        is_due = self._settings.follows and time.monotonic() >= self._retry_at
        if plan and plan.status == "done" and self._last_hold:
            self._last_hold = ""
            self.resume()
        elif is_due or landing.has_review_ended(self._project, self.assignment):
            self.resume()

    def stop_worker(self) -> bool:
        """Asks the worker to stop, even one that a step has only just started. Tells whether it still runs."""
        latest = assignments.load(self._project, self.assignment.plan)
        if latest is None or latest.stage != "working" or workers.poll(self._locate_run(latest), latest.since):
            return False
        workers.stop(self._locate_run(latest))
        return True

    def _locate_run(self, assignment: Assignment) -> str:
        return assignments.locate_run(self._project, assignment)

    def _begin_step(
        self, assignment: Assignment, step: Callable[[Project, WorkSettings, Assignment], Assignment]
    ) -> None:
        def act(project: Project) -> None:
            # What it lands is the agent's work, and gets none of a person's privileges.
            os.environ["GITEXT_AGENT"] = self._settings.agent
            try:
                assignments.save(project, step(project, self._settings, assignment))
            except Exception as exception:
                if assignments.load(project, assignment.plan) != assignment:
                    raise
                assignments.save(project, assignment.replace(hold=Declined.from_error(explain_exception(exception))))

        self.assignment = assignments.save(self._project, assignment)
        self.step = Step(self._project, act, [lock for lock in self._list_locks() if lock is not self.lock])

    def _take_result(self) -> None:
        """Reads what a step has made of the assignment."""
        before = self.assignment
        assignment = assignments.load(self._project, before.plan) or before
        if assignment == before:
            killed = EnvironmentFailure("SYSTEM_ERROR", f"The process that was {before.stage} it was killed.")
            assignment = assignments.save(self._project, before.replace(hold=Declined.from_error(killed)))
        self.assignment = assignment
        if assignment.hold:
            self._retry_at = time.monotonic() + self._pause
            self._pause = min(self._pause * 2, _LONGEST_HOLD_SECONDS)
            if assignment.hold.message != self._last_hold:
                self._last_hold = assignment.hold.message
                self._watcher.hear("held", self._member, assignment)
        elif assignment.stage in ("working", "queued"):
            self._last_hold, self._pause = "", _FIRST_HOLD_SECONDS
            self._watcher.hear("started" if assignment.stage == "working" else "retry", self._member, assignment)
