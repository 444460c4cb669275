"""Waits for the outcomes of tickets, shows what the lander is doing, and revives a lander that dies or is stopped."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from gitext import files
from gitext.errors import NoAnswer
from gitext.project.project import Project
from gitext.workflow.lander import process
from gitext.workflow.landing import activity, lander_state, outcomes, queue
from gitext.workflow.landing.queue import Ticket
from gitext.workflow.landing.request import Declined, Landed

_LOOK_SECONDS = 0.25
_EAGER_SECONDS = 0.5
# Looking at the lander's process loads a library, which can wait until the lander has had no news for this long.
_SUSPICIOUS_SECONDS = 3
# How long to pause before each new start. An upgrade of gitext, during which none can start, takes a moment.
_RESTART_PAUSES = (0, 0.5, 2)
_LONG_LIFE_SECONDS = 5
_MOST_FRUITLESS_STARTS = 20


class Restarts:
    """Decides whether another lander is worth starting.

    Any landing that ends shows that landers get somewhere, and wipes the slate. Short of that, three new landers in a
    row may die young. Those that live long get more tries, but not endless ones: a check may be what kills them.
    """

    def __init__(self) -> None:
        self._progress: object = None
        self._fruitless = 0
        self._short_lived = 0

    def choose_pause(self, lived_seconds: float, progress: object) -> float | None:
        """Hears of a lander's death. Returns how long to pause before the next start, or None to give up."""
        if progress != self._progress:
            self._progress, self._fruitless, self._short_lived = progress, 0, 0
        if lived_seconds >= _LONG_LIFE_SECONDS:
            self._short_lived = 0
        if self._short_lived == len(_RESTART_PAUSES) or self._fruitless == _MOST_FRUITLESS_STARTS:
            return None
        self._fruitless += 1
        self._short_lived += 1
        return _RESTART_PAUSES[self._short_lived - 1]


class _LanderWatch:
    """Keeps an eye on one target's lander for those who wait for it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._restarts = Restarts()
        self._restarted = self._changed = time.monotonic()
        self._doing = ""

    def look(self, tickets: Sequence[Ticket], last_look: float) -> str:
        """Replaces a dead lander or resumes a stopped one, and says what goes on."""
        project = self._project
        # In this order, as a lander answers before it exits.
        if not queue.is_lander_running(project) and any(ticket.is_waiting for ticket in tickets):
            lived_seconds = time.monotonic() - self._restarted
            _replace_lander(project, self._restarts.choose_pause(lived_seconds, outcomes.find_latest_change(project)))
            self._restarted = time.monotonic()
        did, self._doing = self._doing, _describe_activity(project, tickets)
        if did and self._doing != did:
            self._changed = time.monotonic()
        frozen = _resume_or_describe_frozen(project) if last_look - self._changed > _SUSPICIOUS_SECONDS else None
        return frozen or self._doing


def await_outcomes(project: Project, tickets: Sequence[Ticket]) -> Iterator[tuple[Ticket, Landed | Declined]]:
    """Yields each ticket with its outcome, as soon as it has one. They may be for different targets."""
    heard = dict.fromkeys(tickets, 0)
    watches = {ticket.target: _LanderWatch(project.onto(ticket.target)) for ticket in tickets}
    looked = time.monotonic()
    # A few milliseconds matter only to a quick landing. Many eager waiters would slow the lander down.
    is_alone = sum(len(queue.list_open(project.onto(target))) for target in watches) <= len(tickets)
    eager_until = looked + _EAGER_SECONDS if is_alone else 0
    while heard:
        for ticket in list(heard):
            if outcome := _read_outcome(ticket):
                _pass_on_messages(project, ticket, heard.pop(ticket))
                yield ticket, outcome
        if heard and time.monotonic() - looked > _LOOK_SECONDS:
            heard = {ticket: _pass_on_messages(project, ticket, count) for ticket, count in heard.items()}
            doings = [
                watch.look(own, looked)
                for target, watch in watches.items()
                if (own := [ticket for ticket in heard if ticket.target == target])
            ]
            project.listener.progress("; ".join(doings))
            looked = time.monotonic()
        if heard:
            time.sleep(queue.POLL_SECONDS / (6 if time.monotonic() < eager_until else 1))


def _read_outcome(ticket: Ticket) -> Landed | Declined | None:
    if ticket.is_ready:
        return ticket.read_outcome()
    vanished = NoAnswer(
        "LANDING_WITHDRAWN",
        "The branch's ticket was deleted from the queue, so it may not have landed.",
        remediation="Run the same command again.",
        retryable=True,
    )
    return Declined.from_error(vanished)


def _pass_on_messages(project: Project, ticket: Ticket, heard: int) -> int:
    """Shows the messages after the first `heard`, and returns how many there are."""
    messages = ticket.read_messages()
    for kind, text in messages[heard:]:
        (project.listener.warn if kind == "warn" else project.listener.report)(text)
    return len(messages)


def _replace_lander(project: Project, pause: float | None) -> None:
    if pause is None:
        raise NoAnswer(
            "LANDER_LOST",
            "The process that lands branches keeps dying, as it does where a sandbox kills what runs in the "
            "background. The branch stays queued: land it in the foreground, then run finish again.",
            remediation="git repo queue run",
        )
    time.sleep(pause)
    process.ensure_running(project)


def _resume_or_describe_frozen(project: Project) -> str | None:
    """Resumes a stopped lander. Names a process that stays stopped, as under a debugger, and holds up the queue."""
    lander_state.resume_if_stopped(project)
    return project.lander_lock().describe_if_frozen() or queue.landing_lock(project).describe_if_frozen()


def _describe_activity(project: Project, tickets: Sequence[Ticket]) -> str:
    runs = activity.read(project).runs
    own = [run for run in runs if any(ticket.id in run.tickets for ticket in tickets)]
    if not own:
        return f"Waiting to land. {runs[0].description}" if runs else "Waiting to land"
    step = files.read_line(queue.locate_step(project))
    return f"{own[0].description}. {step}" if step else own[0].description
