"""Ranks the plans of several repositories as one list."""

from __future__ import annotations

import collections
from collections.abc import Sequence

from gitext.plans.backlogs import Backlogs
from gitext.plans.work.board import Blocker, Board, BoardEntry, rank_entry
from gitext.project.siblings import Member
from gitext.value import Value


class JointEntry(Value):
    member: Member
    entry: BoardEntry
    """With the id that its own repository knows."""

    def seen_from_home(self) -> BoardEntry:
        """Returns the entry with an id and commands that work in the repository where the command runs."""
        if self.member.name is None:
            return self.entry
        blockers = aim_blockers(self.member, self.entry.blockers)
        return self.entry.replace(id=self.member.qualify(self.entry.id), blockers=blockers)


def aim_blockers(member: Member, blockers: Sequence[Blocker]) -> tuple[Blocker, ...]:
    return tuple(blocker.replace(command=blocker.command and member.aim(blocker.command)) for blocker in blockers)


class JointBoard:
    """The boards of some members, the first of which is where the command runs."""

    def __init__(self, members: Sequence[Member]) -> None:
        self.boards = {member: Board(member.project) for member in members}
        self.backlogs = Backlogs(members[0].project, self.boards[members[0]].catalog)
        for member in members[1:]:
            self.backlogs.admit(member, self.boards[member].catalog)

    def ranked(self) -> list[JointEntry]:
        """Ranks as one board does, and counts the plans that wait in another repository too.

        Of two that rank alike, the older goes first, so that no repository is starved.
        """
        ranked = [(member, entry) for member, board in self.boards.items() for entry in board.ranked()]
        if len(self.boards) > 1:
            waiting = self._count_waiting_elsewhere()
            ranked = [
                (member, entry.replace(unblocks=entry.unblocks + waiting[member.qualify(entry.id)]))
                for member, entry in ranked
            ]
            ranked.sort(key=lambda pair: (rank_entry(pair[1]), self.boards[pair[0]].open[pair[1].id].created))
        return [JointEntry(member=member, entry=entry) for member, entry in ranked]

    def _count_waiting_elsewhere(self) -> collections.Counter[str]:
        return collections.Counter(
            self.backlogs.label(member, needed)
            for member, board in self.boards.items()
            for plan in board.open.values()
            for needed in plan.depends_on
            if ":" in needed
        )
