"""Decides which tickets to wait for no longer. It goes by the waiter's own clock, so no two clocks need agree."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.workflow.push_line.tickets import Ticket

BEAT_SECONDS = 8
SILENCE_SECONDS = 30

_SHORTEST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 5


class Watch:
    """Remembers since when each ticket has not been renewed, and since when the first one has had its turn."""

    def __init__(self, longest_turn: float) -> None:
        self._longest_turn = longest_turn
        self._silent_since: dict[Ticket, float] = {}
        self._first: tuple[int, str] | None = None
        self._first_since = 0.0

    def find_overdue(self, ahead: Sequence[Ticket], now: float) -> list[Ticket]:
        """Takes in a look at the tickets ahead, of which there is at least one, and returns those to remove."""
        self._silent_since = {ticket: self._silent_since.get(ticket, now) for ticket in ahead}
        first = ahead[0]
        if self._first != (first.number, first.owner):
            self._first, self._first_since = (first.number, first.owner), now
        has_overstayed = now - self._first_since >= self._longest_turn
        return [
            ticket
            for ticket, since in self._silent_since.items()
            if now - since >= SILENCE_SECONDS or (ticket == first and has_overstayed)
        ]

    def choose_pause(self, now: float) -> float:
        """Returns the time until the next look, which grows with the tickets ahead and with the turn under way."""
        pause = _SHORTEST_PAUSE_SECONDS * len(self._silent_since) ** 2 + (now - self._first_since) / 10
        return min(pause, _LONGEST_PAUSE_SECONDS)
