"""Ranks the plans of several repositories as one list."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Sequence

from gitext.errors import NoAnswer
from gitext.plans.backlogs import Backlogs
from gitext.plans.claims.ledger import Claim
from gitext.plans.work import next_plan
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

    def list_choices(self, owner: str) -> list[tuple[Member, str]]:
        """Lists the plan that the owner holds, else those that are ready, best first. Raises NoAnswer for none."""
        for member, board in self.boards.items():
            if held := board.find_held_plan(owner):
                return [(member, held)]
        ranked = self.ranked()
        if ready := [(joint.member, joint.entry.id) for joint in ranked if not joint.entry.blockers]:
            return ready
        raise next_plan.explain_nothing_ready([joint.seen_from_home() for joint in ranked], "git repo next --all-repos")


def claim_next(members: Sequence[Member], owner: str, *, local: bool) -> tuple[Member, Claim]:
    """Claims in the repository that has the best plan. If its remote knows of none after all, the next is asked."""
    favourites: dict[Member, list[str]] = {}
    for member, plan_id in JointBoard(members).list_choices(owner):
        favourites.setdefault(member, []).append(plan_id)
    *first, last = favourites
    for member in first:
        with contextlib.suppress(NoAnswer):
            return member, next_plan.claim_next(member.project, owner, local=local, favourites=favourites[member])
    return last, next_plan.claim_next(last.project, owner, local=local, favourites=favourites[last])
