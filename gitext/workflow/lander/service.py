"""Runs the engine in the lander, and does for the tickets what no waiter may be there to do."""

from __future__ import annotations

import contextlib
import os
import sys
import time

import gitext
from gitext import files
from gitext.errors import GitextError, NoAnswer
from gitext.project.console import explain_exception
from gitext.project.project import Listener, Project
from gitext.workflow.lander import engine
from gitext.workflow.landing import announcements, queue
from gitext.workflow.landing.queue import Ticket
from gitext.workflow.landing.request import Declined

_ANNOUNCING_SECONDS = 0.5


class Relay(Listener):
    """Passes what the lander has to say to those who are waiting, and to the console of `queue run`."""

    def __init__(self, project: Project, console: Listener) -> None:
        self._project = project
        self._console = console

    def progress(self, text: str) -> None:
        self._console.progress(text)
        with contextlib.suppress(OSError):
            files.write_atomically(queue.locate_step(self._project), os.fsencode(text))

    def warn(self, text: str) -> None:
        self._console.warn(text)
        self._tell_waiters("warn", text)

    def report(self, text: str) -> None:
        self._console.report(text)
        self._tell_waiters("report", text)

    def _tell_waiters(self, kind: str, text: str) -> None:
        """Leaves a message on the tickets that it may be about.

        During a move the text is about the branches that are landing. At other times it may be about any.
        """
        waiting = _list_own_waiting(self._project)
        for ticket in [ticket for ticket in waiting if ticket.is_moving] or waiting:
            with contextlib.suppress(OSError):
                ticket.tell(kind, text)


class Service:
    """The work of one lander. It is made while the lander's lock is held."""

    def __init__(self, project: Project, console: Listener) -> None:
        self._project = project
        project.listener = Relay(project, console)
        self._lock_path = project.lander_lock().path
        self._lock_file = os.stat(self._lock_path)
        self._installation = _identify_installation()
        self._announced_at = 0.0
        sys.addaudithook(self._refuse_to_recreate)

    def is_repository_gone(self) -> bool:
        """Says whether the repository was deleted or moved. Another may be in its place."""
        try:
            return not os.path.samestat(self._lock_file, os.stat(self._lock_path))
        except OSError:
            return True

    def is_outdated(self) -> bool:
        return _identify_installation() != self._installation

    def _refuse_to_recreate(self, event: str, arguments: tuple[object, ...]) -> None:
        """Stops any folder from being made once the repository is gone.

        Whatever writes state makes its folders first, in any thread, and would bring back a deleted repository.
        """
        if event == "os.mkdir" and self.is_repository_gone():
            raise FileNotFoundError(f"The repository {self._project.repo.common_dir} is gone.")

    def land_waiting(self) -> None:
        """Answers every ticket that is ready now, and those that arrive meanwhile, unless it must stop.

        A failure is the answer of all who are waiting, so that nothing is tried for ever.
        """
        ready = _list_own_waiting(self._project)
        try:
            engine.land_until_idle(self._project, self._should_stop)
        except Exception as exception:
            if not self.must_stop():
                self._decline(_list_own_waiting(self._project), explain_exception(exception))
        if self.must_stop():
            return
        unreadable = NoAnswer(
            "ANSWER_UNREADABLE",
            "The branch was not landed: its ticket is damaged, or from another version of gitext. No work is lost.",
            remediation="Run the same command again.",
            retryable=True,
        )
        self._decline([ticket for ticket in ready if ticket.is_waiting], unreadable)
        self._announce_unfollowed()
        files.remove(queue.locate_step(self._project))
        queue.sweep(self._project)

    def must_stop(self) -> bool:
        return self.is_repository_gone() or self.is_outdated()

    def _should_stop(self) -> bool:
        """Says whether to stop. The engine asks this at every turn, so it is also the time for chores."""
        if self.must_stop():
            return True
        queue.settle_moves(self._project)
        if time.monotonic() - self._announced_at > _ANNOUNCING_SECONDS:
            self._announce_unfollowed()
        return False

    def _decline(self, tickets: list[Ticket], error: GitextError) -> None:
        for ticket in tickets:
            ticket.answer(Declined.from_error(error))

    def _announce_unfollowed(self) -> None:
        """Tells the triggers of the outcomes that nobody waits for. A waiter tells them itself, in its environment."""
        self._announced_at = time.monotonic()
        for ticket in queue.list_open(self._project):
            if (outcome := ticket.read_outcome()) and not ticket.is_followed:
                if ticket.fires_triggers and (admitted := ticket.read_request()):
                    announcements.announce_outcome(
                        self._project, admitted.request, outcome, once=ticket.id, can_print=False
                    )
                ticket.close()


def _list_own_waiting(project: Project) -> list[Ticket]:
    return [ticket for ticket in queue.list_open(project) if ticket.is_waiting]


def _identify_installation() -> tuple[int, int] | None:
    """Returns a value that changes when gitext is installed anew.

    Every installer writes the package's first file anew, and it holds the version.
    """
    try:
        status = os.stat(gitext.__file__)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
