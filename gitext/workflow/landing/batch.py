"""Lands everyone who is waiting, as many at a time as can share a check run.

Only the holder of the landing lock runs this. It replays the branches one on top of another and checks the last tip. If
that fails, it bisects to find the branch at fault, lands those before it, and starts again with the rest.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

from gitext.errors import GitextError
from gitext.gates.contents import env_edits
from gitext.git.refs import RefUpdate
from gitext.project.project import Project
from gitext.text import counted
from gitext.value import Value
from gitext.workflow.landing import branch_move, caller_environment, obstacles, plan_gate, queue, reports
from gitext.workflow.landing.admission import admit
from gitext.workflow.landing.checker import Checker
from gitext.workflow.landing.queue import Ticket
from gitext.workflow.landing.replay import Replayed, replay
from gitext.workflow.landing.request import AdmittedRequest, Declined, Landed

_MAX_RACES = 10


def find_first_failure(size: int, width: int, passes: Callable[[list[int]], list[bool]]) -> int:
    """Returns the length of a failing prefix of the batch whose predecessor passes, or 1.

    The whole batch is known to fail. `passes` checks up to `width` prefixes at once, so each round leaves one in `width
    + 1` of the suspects. With nine branches, of which the fifth is broken, and a width of two:

        round 1: prefix 3 passes, prefix 6 fails    the fault is in 4, 5 or 6
        round 2: prefix 4 passes, prefix 5 fails    the answer is 5
    """
    good, bad = 0, size
    while bad - good > 1:
        parts = min(width + 1, bad - good)
        lengths = [good + (bad - good) * part // parts for part in range(1, parts)]
        verdicts = dict(zip(lengths, passes(lengths), strict=True))
        # A passing prefix can land even if a shorter one fails, since a later branch repaired that.
        good = max((length for length, passed in verdicts.items() if passed), default=good)
        bad = min((length for length, passed in verdicts.items() if not passed and length > good), default=bad)
    return bad


class BatchMember(Value):
    """A waiting branch, replayed on top of the members before it."""

    ticket: Ticket
    admitted: AdmittedRequest
    replayed: Replayed


def land_waiting(project: Project, own: Ticket) -> None:
    """Gives each ready ticket of this account its outcome. `own` is the ticket of this process."""
    tickets = queue.gather_ready(project)
    try:
        _Batch(project, tickets).land()
    except GitextError:
        # The fault may lie with this process or with another's branch. Alone, each finds out for itself.
        if len(tickets) == 1:
            raise
        branch_move.complete_interrupted(project)
        if not own.read_outcome():
            _Batch(project, [own]).land()


class _Batch:
    """The tickets that one holder of the lock has taken on. Each stays in `pending` until it is answered."""

    def __init__(self, project: Project, tickets: Sequence[Ticket]) -> None:
        self.project = project
        self.environments = {ticket: found for ticket in tickets if (found := ticket.read_environment())}
        self.pending = {ticket: admitted for ticket in self.environments if (admitted := ticket.read_request())}
        self.callers: dict[frozenset[tuple[str, str]], Project] = {}
        self.tip = ""
        self.races = 0

    def land(self) -> None:
        """Lands or declines one group after another, until every ticket has its outcome."""
        while self.pending:
            self.tip = self.project.default_tip() or ""
            members = self._replay_in_order(self._choose_next_group())
            if members and not self._drop_obstructed(members):
                self._check_and_land(members)

    def _choose_next_group(self) -> list[Ticket]:
        """Chooses the earliest tickets that can land together, after admitting them anew if the default branch moved.

        They share a config and an environment, and none of them must land alone.
        """
        for ticket, admitted in list(self.pending.items()):
            try:
                if not ticket.is_alive:
                    del self.pending[ticket]
                elif admitted.default_tip != self.tip:
                    self.pending[ticket] = admit(self._open_as_caller(ticket), admitted.request, self.tip)
                    caller_environment.refuse_if_outdated(self.environments[ticket], self.pending[ticket])
            except GitextError as error:
                self._answer(ticket, Declined.from_error(error))
        for ticket, admitted in list(self.pending.items()):
            if not admitted.commits:
                self._answer(ticket, reports.report_nothing_new(self.project, admitted, self.tip))
        if len(self.pending) > 1:
            self._put_key_removals_first()
        first = next(iter(self.pending.values()), None)
        if first is None or first.lands_alone:
            return list(self.pending)[:1]
        together = ((ticket, other) for ticket, other in self.pending.items() if not other.lands_alone)
        alike = [ticket for ticket, other in together if other.configs == first.configs]
        keys = [caller_environment.compute_run_key(self._open_as_caller(ticket), first) for ticket in alike]
        return [ticket for ticket, key in zip(alike, keys, strict=True) if key == keys[0]]

    def _open_as_caller(self, ticket: Ticket) -> Project:
        """Returns the project with the ticket's environment in place of this process's."""
        variables = self.environments[ticket].variables
        return self.callers.setdefault(frozenset(variables.items()), self.project.for_caller(variables))

    def _put_key_removals_first(self) -> None:
        """Moves the branches that remove a reader of sealed values to the front.

        A value that landed just ahead of a removal would stay readable in history. Behind it, the value is refused.
        """
        removals = {
            ticket: admitted
            for ticket, admitted in self.pending.items()
            if env_edits.removes_reader(self.project, admitted.commits)
        }
        self.pending = removals | self.pending

    def _replay_in_order(self, tickets: list[Ticket]) -> list[BatchMember]:
        """Replays each branch on top of the one before it, and leaves out those that cannot be replayed."""
        members: list[BatchMember] = []
        done: set[str] = set()
        for ticket in tickets:
            admitted = self.pending[ticket]
            try:
                replayed = replay(self.project, admitted, members[-1].replayed.tip if members else self.tip, done)
                if admitted.request.override is None:
                    env_edits.judge_replayed(self.project, replayed.base, replayed.tip)
            except GitextError as error:
                # What it conflicts with may yet drop out, so it gets another try after those before it.
                if not members:
                    self._answer(ticket, Declined.from_error(error))
                continue
            if replayed.commits or members:
                members.append(BatchMember(ticket=ticket, admitted=admitted, replayed=replayed))
                done.update(commit.id for commit in admitted.commits)
            else:
                self._answer(ticket, reports.report_nothing_new(self.project, admitted, self.tip))
        return members

    def _drop_obstructed(self, members: list[BatchMember]) -> bool:
        """Declines, before any check runs, the first branch that would overwrite something in the checkout."""
        branch_move.refuse_while_rebasing(self.project, self.project.default_branch)
        blocked = (
            obstacles.find_for_default_branch(self.project, self.tip, members[-1].replayed.tip)
            if len(members) > 1
            else []
        )
        return bool(blocked) and self._decline_obstructed(members, blocked)

    def _decline_obstructed(self, members: list[BatchMember], blocked: list[str]) -> bool:
        """Declines the first member that touches a blocked path, and says whether there was one."""
        for member in members:
            if paths := obstacles.filter_touched(self.project, member.replayed.base, member.replayed.tip, blocked):
                checkout = obstacles.find_checkout(self.project, self.project.default_branch)
                refusal = obstacles.Obstructed(f"{member.admitted.request.branch} was not landed", checkout, paths)
                self._answer(member.ticket, Declined.from_error(refusal))
                return True
        return False

    def _check_and_land(self, members: list[BatchMember]) -> None:
        """Checks the members together, and lands them all or those that come before the one at fault."""
        first = members[0].admitted
        checker = Checker(self._open_as_caller(members[0].ticket), first.checked_by)
        tips = [member.replayed.tip for member in members]
        queue.announce(self.project, f"Checking {_describe_members(members)}")
        if checker.check(tips[-1]).passed:
            self._advance(members, checker)
            return

        def passes(lengths: list[int]) -> list[bool]:
            queue.announce(self.project, f"A check failed; finding out which of {len(members)} branches broke it")
            return checker.check_each([tips[length - 1] for length in lengths])

        culprit = find_first_failure(len(members), checker.width, passes) - 1
        if culprit:
            if self._advance(members[:culprit], checker):
                self._blame(members[culprit], checker)
        elif checker.is_to_blame(first):
            self._blame(members[0], checker)
        else:
            self._look_for_repair(members, checker)

    def _blame(self, member: BatchMember, checker: Checker) -> None:
        self._answer(member.ticket, Declined.from_error(checker.blame(member.admitted, member.replayed.tip)))

    def _look_for_repair(self, members: list[BatchMember], checker: Checker) -> None:
        """Lands the first member that passes by itself, when the default branch fails its own checks.

        If no member repairs it, all are declined, though none is to blame.
        """
        queue.announce(self.project, f"{self.project.default_branch} fails its checks; looking for a repair")
        alone = iter([member for other in members for member in self._replay_in_order([other.ticket])])
        while candidates := list(itertools.islice(alone, checker.width)):
            for member, passed in zip(
                candidates, checker.check_each([candidate.replayed.tip for candidate in candidates]), strict=True
            ):
                if passed:
                    self._advance([member], checker)
                    return
        for member in members:
            self._answer(member.ticket, Declined.from_error(checker.blame_default_branch(member.admitted)))

    def _advance(self, members: list[BatchMember], checker: Checker) -> bool:
        """Moves the default branch to the last member's tip. Returns False if the batch must be put together again."""
        if not all(member.ticket.is_alive for member in members):
            return False
        new, size = members[-1].replayed.tip, len(members)
        result = checker.check(new)
        members = [judged for member in members if (judged := self._judge_by_plan(member))]
        if len(members) < size:
            return False
        move = RefUpdate(ref=self.project.default_ref, old=self.tip, new=new)
        records = [
            record
            for member in members
            for record in reports.build_records(self.project, member.admitted, member.replayed, new, result)
        ]
        try:
            branch_move.advance(self.project, move, f"gitext: land {_describe_members(members)}", add=records)
        except obstacles.Obstructed as obstructed:
            if not self._decline_obstructed(members, obstructed.paths):
                raise
            return False
        except branch_move.BranchMoved:
            self.races += 1
            if self.races > _MAX_RACES:
                raise
            return False
        checks = reports.summarize_checks(result)
        for member in members:
            landed = reports.report_landed(self.project, member.admitted, member.replayed)
            self._answer(member.ticket, landed.replace(batch=len(members), checks=checks))
        return True

    def _judge_by_plan(self, member: BatchMember) -> BatchMember | None:
        """Judges a member by its plan as that stands now. Declines it and returns None if it may no longer land."""
        try:
            return member.replace(admitted=plan_gate.judge(self.project, member.admitted))
        except GitextError as error:
            self._answer(member.ticket, Declined.from_error(error))
            return None

    def _answer(self, ticket: Ticket, outcome: Landed | Declined) -> None:
        if self.pending.pop(ticket, None):
            ticket.answer(outcome)


def _describe_members(members: Sequence[BatchMember]) -> str:
    return members[0].admitted.request.branch if len(members) == 1 else counted(len(members), "branch", "branches")
