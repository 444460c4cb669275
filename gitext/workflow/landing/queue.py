"""Keeps the landing queue, a folder in which each `finish` holds a lock for as long as it lives.

A ticket's files are `ID.live` (the lock), `ID.environment` and `ID.request` once its branch is validated, and
`ID.outcome`. Only the ticket's owner can read the environment.
"""

from __future__ import annotations

import os
import time

from gitext import files, locks
from gitext.errors import NoAnswer, Refusal
from gitext.project import state_files
from gitext.project.project import Project
from gitext.workflow.landing import caller_environment
from gitext.workflow.landing.caller_environment import CallerEnvironment
from gitext.workflow.landing.request import AdmittedRequest, Declined, Landed

POLL_SECONDS = 0.03
_QUIET_SECONDS = 0.1
_GATHER_SECONDS = 3


class Ticket:
    """The files of one `finish` in the queue, as its own process or any other sees them."""

    def __init__(self, project: Project, ticket_id: str) -> None:
        self.id = ticket_id
        self._project = project
        self._folder = project.state("queue")

    def path(self, part: str) -> str:
        return os.path.join(self._folder, f"{self.id}.{part}")

    @property
    def is_alive(self) -> bool:
        return locks.is_held(self.path("live"))

    @property
    def is_ready(self) -> bool:
        return os.path.exists(self.path("request"))

    @property
    def is_waiting(self) -> bool:
        return self.is_alive and not os.path.exists(self.path("outcome"))

    @property
    def arrived(self) -> float:
        return int(self.id.partition("-")[0]) / 1e9

    def withdraw(self) -> None:
        """Takes the branch out of the queue. Whoever waits for it gets a refusal."""
        with landing_lock(self._project):
            if self.is_waiting:
                refusal = Refusal("LANDING_WITHDRAWN", "The branch was taken out of the queue.")
                self.answer(Declined.from_error(refusal))

    def submit(self, admitted: AdmittedRequest) -> None:
        """Asks for a landing whose checks run in this process's environment."""
        state_files.save(self.path("environment"), caller_environment.capture(self._project, admitted), 0o600)
        state_files.save(self.path("request"), admitted)

    def read_environment(self) -> CallerEnvironment | None:
        """Reads the caller's environment. Returns None for another account's ticket, which that account has to land."""
        try:
            environment = state_files.load(self.path("environment"), CallerEnvironment)
        except PermissionError:
            return None
        # Root can read it, but would run that account's programs and leave files in its home.
        return environment if environment and environment.account == os.geteuid() else None

    def read_request(self) -> AdmittedRequest | None:
        return state_files.load(self.path("request"), AdmittedRequest)

    def answer(self, outcome: Landed | Declined) -> None:
        state_files.save(self.path("outcome"), outcome)

    def read_outcome(self) -> Landed | Declined | None:
        """Reads the holder's answer, or returns None while there is none."""
        if not os.path.exists(self.path("outcome")):
            return None
        outcome = state_files.load(self.path("outcome"), Landed) or state_files.load(self.path("outcome"), Declined)
        if outcome is None:
            raise NoAnswer(
                "ANSWER_UNREADABLE",
                "Another version of gitext handled this landing, and its answer cannot be read. No work is lost.",
                remediation="Run the same command again.",
                retryable=True,
            )
        return outcome

    def discard(self) -> None:
        # The outcome goes last: without it, a living ticket would look as if it were waiting again.
        for part in ("live", "environment", "request", "outcome"):
            files.remove(self.path(part))


class Registration:
    """Holds this process's place in the queue for the length of a `with` block."""

    def __init__(self, project: Project) -> None:
        self.ticket = Ticket(project, f"{time.time_ns()}-{os.getpid()}")
        # Locked under a hidden name first, so that nobody ever takes it for a dead one.
        self._lock = locks.Lock(project.state("queue", f".{self.ticket.id}"))

    def __enter__(self) -> Ticket:
        self._lock.acquire()
        os.rename(self._lock.path, self.ticket.path("live"))
        return self.ticket

    def __exit__(self, *_exception: object) -> None:
        self.ticket.discard()
        self._lock.release()


def landing_lock(project: Project) -> locks.Lock:
    """Returns the lock whose holder may move the default branch."""
    return project.lock("landing")


def lander_lock(project: Project) -> locks.Lock:
    """Returns the lock that this account's lander holds for as long as it runs."""
    return project.lock(f"lander-{os.geteuid()}")


def is_lander_running(project: Project) -> bool:
    return locks.is_held(lander_lock(project).path)


def push_lock(project: Project, branch: str) -> locks.Lock:
    """Returns the lock that is held while the branch is being pushed. It is taken before the landing lock."""
    return project.lock(f"push/{branch.replace('/', '%')}")


def list_waiting(project: Project, *, sweep: bool = False) -> list[Ticket]:
    """Lists the living tickets that have no outcome, in order of arrival. `sweep` deletes the dead ones."""
    names = files.names_in(project.state("queue"))
    found = []
    for ticket_id in dict.fromkeys(name.partition(".")[0] for name in names):
        ticket = Ticket(project, ticket_id)
        answered = os.path.exists(ticket.path("outcome"))
        if not ticket.is_alive:
            if sweep:
                ticket.discard()
        elif not answered:
            found.append(ticket)
    return found


def gather_ready(project: Project) -> list[Ticket]:
    """Lists the tickets that are ready, after giving the others a moment to validate. A lone ticket does not wait."""
    deadline = time.monotonic() + _GATHER_SECONDS
    while True:
        tickets = list_waiting(project, sweep=True)
        ready = [ticket for ticket in tickets if ticket.is_ready]
        if len(tickets) <= 1 or time.monotonic() > deadline:
            return ready
        # Agents finish in bursts, and one that is still starting up would cost a whole check run more.
        since_last_arrival = time.time() - int(tickets[-1].id.partition("-")[0]) / 1e9
        if len(ready) == len(tickets) and abs(since_last_arrival) > _QUIET_SECONDS:
            return ready
        time.sleep(POLL_SECONDS / 3)


def announce(project: Project, activity: str) -> None:
    """Tells everyone who waits what the holder is doing."""
    project.listener.progress(activity)
    files.write_atomically(project.state("landing-activity"), os.fsencode(activity))


def read_activity(project: Project) -> str:
    """Reads what the holder of the landing lock last announced."""
    return files.read_line(project.state("landing-activity"))
