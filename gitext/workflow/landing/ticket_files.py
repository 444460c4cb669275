"""Tells where a ticket in the landing queue stands from the names of its files, without loading the landing code.

A ticket's id is `ARRIVAL-ACCOUNT-BRANCH`, with a hash for the branch. Its files are named `ID.PART`:

    live-*       a lock for each command that follows the ticket
    environment  what its checks need, which only its account can read; it goes as soon as the ticket has ended
    open         there until the triggers have heard how the ticket ended
    request      the validated branch; with this file the ticket is ready, and no longer needs its `finish`
    messages     what the lander has to tell the followers
    moving       the outcome that it will have, written before the default branch moves and removed if that fails
    outcome      the lander's answer
    withdrawn    the refusal for its followers, if it was taken out of the queue
    reported     there once a follower has shown the outcome
"""

from __future__ import annotations

import os

from gitext import files, locks
from gitext.project.project import Project


class TicketFiles:
    """The files of one branch in the queue, as any process sees them."""

    def __init__(self, project: Project, ticket_id: str) -> None:
        self.id = ticket_id
        self.target = project.target
        self._project = project
        self._folder = project.target_state("queue")

    def path(self, part: str) -> str:
        return os.path.join(self._folder, f"{self.id}.{part}")

    def _has(self, part: str) -> bool:
        return os.path.exists(self.path(part))

    def _list_parts(self, beginning: str = "") -> list[str]:
        names = (name for name in files.names_in(self._folder) if name.startswith(f"{self.id}.{beginning}"))
        return [name.partition(".")[2] for name in names]

    @property
    def arrived(self) -> float:
        return int(self.id.partition("-")[0]) / 1e9

    @property
    def account(self) -> int:
        return int(self.id.split("-")[1])

    @property
    def is_ours(self) -> bool:
        """Whether this account wrote it. Each account lands its own tickets."""
        return self.id.split("-")[1] == str(os.geteuid())

    @property
    def is_followed(self) -> bool:
        return any(locks.is_held(self.path(part)) for part in self._list_parts("live"))

    @property
    def is_ready(self) -> bool:
        return self._has("request")

    @property
    def has_ended(self) -> bool:
        return self._is_withdrawn or self._has("outcome")

    @property
    def _is_withdrawn(self) -> bool:
        return self._has("withdrawn") and not self._has("moving")

    @property
    def is_moving(self) -> bool:
        """Whether a move to it has begun and is not settled. The lander that began it may be dead."""
        return self._has("moving") and not self._has("outcome")

    @property
    def is_waiting(self) -> bool:
        # The request is looked for twice, as a `finish` may write it and leave between the first two looks.
        # It comes after the outcome because `discard` deletes it first.
        return not self.has_ended and (self.is_ready or self.is_followed or self.is_ready)

    @property
    def is_open(self) -> bool:
        return self._has("open")

    @property
    def is_spent(self) -> bool:
        """Whether a new `finish` has nothing to learn from it."""
        return self._has("reported") or (self._is_withdrawn and not self._has("outcome"))


def list_parts_by_id(project: Project) -> dict[str, set[str]]:
    """Lists the kinds of file that each ticket has."""
    parts: dict[str, set[str]] = {}
    for name in files.names_in(project.target_state("queue")):
        ticket_id, _, part = name.partition(".")
        parts.setdefault(ticket_id, set()).add(part)
    return parts


def list_open_ids(project: Project) -> list[str]:
    """Lists the ids of this account's tickets that are ready, and whose end the triggers have not heard of."""
    ready = (name for name, parts in list_parts_by_id(project).items() if {"open", "request"} <= parts)
    return [name for name in ready if TicketFiles(project, name).is_ours]


def is_lander_needed(project: Project) -> bool:
    """Says whether a ticket of this account is waiting, or has ended with nobody there to tell the triggers."""
    tickets = (TicketFiles(project, ticket_id) for ticket_id in list_open_ids(project))
    return any(not (ticket.has_ended and ticket.is_followed) for ticket in tickets)
