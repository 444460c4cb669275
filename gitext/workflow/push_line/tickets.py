"""Keeps the line's tickets in refs on the remote, and this clone's copies of them.

A ticket is the ref `refs/gitext/push-line/BRANCH/NUMBER`, where BRANCH is a digest. It points at an empty commit with
the message "OWNER BEAT". Each write is a compare-and-swap, so a number has one owner and a renewed ticket stays.
"""

from __future__ import annotations

import os
import re
import time

from gitext.checks import inputs
from gitext.git import fast_import, ref_transfer, refs
from gitext.git.fast_import import Draft
from gitext.git.ref_transfer import Link
from gitext.git.refs import RefUpdate
from gitext.git.remotes import RemoteBranch
from gitext.project.project import Project
from gitext.value import Value

_NUMBER = re.compile(r"[1-9][0-9]{0,17}")
_MESSAGE = re.compile(rb"\n\n([0-9a-f]{16}) ([0-9]{1,2})\n\Z")
# Beats go round and the commits have a fixed date, so a clone leaves no more objects than this on the remote, ever.
_BEATS = 64
_ANSWER_SECONDS = 15
_ATTEMPTS = 3


class TicketsRefused(Exception):
    """The remote does not let this clone add, renew or remove tickets, or it hides them."""


class Ticket(Value):
    """One clone's place in the line. A ref that holds anything else is a ticket without an owner."""

    number: int
    commit: str
    owner: str = ""
    beat: int = 0


class Tickets:
    """The tickets for one remote branch. `seen` has them as they were at the last look, lowest number first."""

    def __init__(self, project: Project, branch: RemoteBranch) -> None:
        self._repo = project.repo
        self._remote = branch.remote
        # A digest keeps `release` and `release/1` from clashing, and suits a disk that ignores case.
        self._prefix = f"refs/gitext/push-line/{inputs.digest(branch.name)[:16]}/"
        self._copies = f"refs/gitext/seen-push-line/{inputs.digest(branch.remote, branch.name)[:16]}/"
        # The owner is the clone, so a push that is killed and run again finds its ticket.
        self._owner = inputs.digest(os.uname().nodename, self._repo.common_dir)[:16]
        self.seen: list[Ticket] = []

    @property
    def refspec(self) -> str:
        """The refspec that makes a pruning fetch bring the copies up to date."""
        return f"+{self._prefix}*:{self._copies}*"

    @property
    def own(self) -> Ticket | None:
        return next((ticket for ticket in self.seen if ticket.owner == self._owner), None)

    def read_copies(self) -> None:
        names = {ref.removeprefix(self._copies): tip for ref, tip in refs.list_refs(self._repo, self._copies).items()}
        numbered = sorted((int(name), tip) for name, tip in names.items() if _NUMBER.fullmatch(name))
        self.seen = [self._read_ticket(number, tip) for number, tip in numbered]

    def _read_ticket(self, number: int, commit: str) -> Ticket:
        found = self._repo.find(commit + "^{commit}", content=True)
        if message := found and _MESSAGE.search(found.content):
            return Ticket(number=number, commit=commit, owner=message[1].decode(), beat=int(message[2]))
        return Ticket(number=number, commit=commit)

    def refresh(self) -> None:
        copies = {f"{self._prefix}*": f"{self._copies}*"}
        if not ref_transfer.fetch(self._repo, self._make_link(), copies):
            refs.clear_own_locks(self._repo, *refs.locked_below(self._repo, self._copies))
            ref_transfer.fetch_all_of(self._repo, self._make_link(), copies)
        self.read_copies()

    def drop_copies(self) -> None:
        """Deletes the copies, which `git log --all` would show."""
        copies = refs.list_refs(self._repo, self._copies)
        refs.swap(self._repo, [RefUpdate(ref=ref, old=tip, new=None) for ref, tip in copies.items()], "gitext: push")

    def draw(self) -> None:
        """Asks for the number after the last. If another clone gets it first, this one still has no ticket."""
        number = self.seen[-1].number + 1 if self.seen else 1
        commit = self._write_commit(0)
        if self._swap(number, None, commit):
            self.seen.append(Ticket(number=number, commit=commit, owner=self._owner))
            self.refresh()
            if not self.own:
                self._swap(number, commit, None)
                raise TicketsRefused

    def renew(self, ticket: Ticket) -> None:
        """Shows the others that the ticket's owner is alive, unless they have removed it."""
        renewed = ticket.replace(beat=(ticket.beat + 1) % _BEATS)
        renewed = renewed.replace(commit=self._write_commit(renewed.beat))
        if self._swap(ticket.number, ticket.commit, renewed.commit):
            self.seen = [renewed if other == ticket else other for other in self.seen]

    def remove(self, ticket: Ticket) -> None:
        """Removes the ticket, unless it has changed since it was seen."""
        if self._swap(ticket.number, ticket.commit, None):
            self.seen = [other for other in self.seen if other != ticket]

    def _write_commit(self, beat: int) -> str:
        draft = Draft(parents=(), changes={}, message=f"{self._owner} {beat}\n")
        return fast_import.write_commits(self._repo, [draft], "push-line@gitext.invalid", when=1)[0]

    def _swap(self, number: int, old: str | None, new: str | None) -> bool:
        """Moves a ticket's ref on the remote. It returns False, with `seen` refreshed, if someone else moved it first.

        Remotes word their rejections in many ways, so a refusal is told from a lost race by the ref standing still.
        """
        ref = f"{self._prefix}{number}"
        for _ in range(_ATTEMPTS):
            if not ref_transfer.push(self._repo, self._make_link(), {ref: new or ""}, leases={ref: old or ""}):
                return True
            self.refresh()
            if old != next((ticket.commit for ticket in self.seen if ticket.number == number), None):
                return False
        raise TicketsRefused

    def _make_link(self) -> Link:
        return Link(remote=self._remote, deadline=time.monotonic() + _ANSWER_SECONDS)
