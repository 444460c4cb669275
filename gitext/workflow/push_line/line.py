"""Joins the line, waits for this clone's turn, keeps it and leaves.

The line only spares work. Git's own refusal of a push that is behind keeps the branch safe, so whatever goes wrong
here, the push goes ahead and races.
"""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Iterator

from gitext.checks import durations
from gitext.errors import GitextError
from gitext.git import remotes
from gitext.git.remotes import RemoteBranch
from gitext.project.config.model import checks_of
from gitext.project.project import Project
from gitext.text import counted
from gitext.workflow.push_line.tickets import Tickets, TicketsRefused
from gitext.workflow.push_line.watch import BEAT_SECONDS, Watch

_REFUSED = "push-line-refused"
_REFUSAL_SECONDS = 24 * 60 * 60

# A turn may last this many times what the checks usually take in the waiter's clone, and these seconds more.
_SLOW_FACTOR = 4
_SLOW_MARGIN_SECONDS = 600


class PushLine:
    """One push's dealings with the line for a remote branch. As a context manager, it leaves the line at the end."""

    def __init__(self, project: Project, branch: RemoteBranch) -> None:
        self._project = project
        self._branch = branch
        self._tickets = Tickets(project, branch)
        self._url = os.fsencode(project.repo.setting(f"remote.{branch.remote}.url", branch.remote))
        refused_at = project.cache.get(_REFUSED, self._url)
        self._is_refused = refused_at is not None and abs(time.time() - refused_at) < _REFUSAL_SECONDS
        self._has_looked = False
        self._turn_is_over = threading.Event()
        self._keeper: threading.Thread | None = None

    def fetch_branch(self) -> str | None:
        """Fetches the branch and returns its tip. The tickets come along, so a lone pusher pays no round trip."""
        if self._is_refused:
            return remotes.fetch(self._project.repo, self._branch)
        there = remotes.fetch(self._project.repo, self._branch, along=self._tickets.refspec)
        self._tickets.read_copies()
        self._has_looked = self.is_in_use
        return there

    @property
    def is_in_use(self) -> bool:
        return bool(self._tickets.seen)

    def wait_for_turn(self) -> None:
        """Returns when no ticket is ahead of this clone's, or as soon as the line cannot be used."""
        self._stop_keeping_turn()
        if self._is_refused:
            return
        self._has_looked = True
        with self._tolerating_failure():
            self._wait_until_first()
            self._turn_is_over.clear()
            self._keeper = threading.Thread(target=self._keep_turn, daemon=True)
            self._keeper.start()

    def _wait_until_first(self) -> None:
        tickets, watch = self._tickets, Watch(self._find_longest_turn())
        renew_at, announced = time.monotonic(), 0
        tickets.refresh()
        while True:
            own, now = tickets.own, time.monotonic()
            if own is None:
                # This is also how a push that was asleep, and lost its ticket, goes to the back.
                tickets.draw()
                renew_at = time.monotonic() + BEAT_SECONDS
                continue
            if now >= renew_at:
                tickets.renew(own)
                renew_at = time.monotonic() + BEAT_SECONDS
                continue
            ahead = [ticket for ticket in tickets.seen if ticket.number < own.number]
            if not ahead:
                return
            if len(ahead) != announced:
                announced = len(ahead)
                others = counted(announced, "other clone")
                self._project.listener.progress(f"Waiting for {others} to push {self._branch.name} first")
            if overdue := watch.find_overdue(ahead, now):
                for ticket in overdue:
                    tickets.remove(ticket)
            else:
                time.sleep(min(watch.choose_pause(now), renew_at - now))
            tickets.refresh()

    def _find_longest_turn(self) -> float:
        """Returns how long to wait for one live clone. A check that has never passed here counts with its timeout."""
        config = self._project.gate_config_or_defaults()
        seconds: float = _SLOW_MARGIN_SECONDS
        for name in {*checks_of(config, "finish"), *checks_of(config, "push")}:
            usual = durations.usual_seconds(self._project, name)
            seconds += config.checks[name].timeout if usual is None else usual * _SLOW_FACTOR
        return seconds

    def _keep_turn(self) -> None:
        """Renews the ticket while the checks run. The thread stops, sleeps and dies with its process."""
        while not self._turn_is_over.wait(BEAT_SECONDS) and (own := self._tickets.own) and not self._is_refused:
            with self._tolerating_failure():
                self._tickets.renew(own)

    def _stop_keeping_turn(self) -> None:
        if self._keeper:
            self._turn_is_over.set()
            self._keeper.join()
            self._keeper = None

    @contextlib.contextmanager
    def _tolerating_failure(self) -> Iterator[None]:
        """Swallows a failure of the line. A refusal is remembered, or an unremovable ticket would delay each push."""
        try:
            with contextlib.suppress(GitextError):
                yield
        except TicketsRefused:
            self._is_refused = True
            self._project.cache.put(_REFUSED, self._url, time.time())

    def __enter__(self) -> PushLine:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stop_keeping_turn()
        with self._tolerating_failure():
            # A renewal whose answer was lost makes the first attempt miss.
            for _ in range(2):
                if own := self._tickets.own:
                    self._tickets.remove(own)
        if self._has_looked:
            with self._tolerating_failure():
                self._tickets.drop_copies()
