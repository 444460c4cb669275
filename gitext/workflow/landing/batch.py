"""Finds the first branch of a batch at which the checks fail.

Lands everyone who is waiting. Only the holder of the landing lock runs this.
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


def find_first_failure(size: int, width: int, passes: Callable[[list[int]], list[bool]]) -> int:
    """The length of a failing prefix whose predecessor passes, or 1. The whole batch is known to fail.

    `passes` checks up to `width` prefixes at once, so each round leaves one in `width + 1` of the suspects.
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


_RETRIES = 10


class BatchMember(Value):
    ticket: Ticket
    admitted: AdmittedRequest
    replayed: Replayed


def land_waiting(project: Project, own: Ticket) -> None:
    """Gives each ticket of this account its outcome."""
    tickets = queue.gather_ready(project)
    try:
        _Batch(project, tickets).land()
    except GitextError:
        # The fault may lie with this process or with another's branch. Alone, each finds out for itself.
        if len(tickets) == 1:
            raise
        branch_move.complete_interrupted(project)
        if not own.outcome():
            _Batch(project, [own]).land()


class _Batch:
    def __init__(self, project: Project, tickets: Sequence[Ticket]) -> None:
        self.project = project
        self.environments = {ticket: found for ticket in tickets if (found := ticket.environment())}
        self.pending = {ticket: admitted for ticket in self.environments if (admitted := ticket.request())}
        self.callers: dict[frozenset[tuple[str, str]], Project] = {}
        self.tip = ""
        self.races = 0

    def land(self) -> None:
        while self.pending:
            self.tip = self.project.default_tip() or ""
            members = self._replayed(self._next_group())
            if members and not self._drop_obstructed(members):
                self._settle(members)

    def _next_group(self) -> list[Ticket]:
        """The first who can land together: they share a config and an environment, and none of them must land alone."""
        for ticket, admitted in list(self.pending.items()):
            try:
                if not ticket.is_alive:
                    del self.pending[ticket]
                elif admitted.default_tip != self.tip:
                    self.pending[ticket] = admit(self._caller(ticket), admitted.request, self.tip)
                    caller_environment.refuse_if_outdated(self.environments[ticket], self.pending[ticket])
            except GitextError as error:
                self._answer(ticket, Declined.of(error))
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
        keys = [caller_environment.compute_run_key(self._caller(ticket), first) for ticket in alike]
        return [ticket for ticket, key in zip(alike, keys, strict=True) if key == keys[0]]

    def _caller(self, ticket: Ticket) -> Project:
        """The project with the ticket's environment in place of this process's."""
        variables = self.environments[ticket].variables
        return self.callers.setdefault(frozenset(variables.items()), self.project.for_caller(variables))

    def _put_key_removals_first(self) -> None:
        """A value that landed just ahead of a removal would stay readable in history. Behind it, it is refused."""
        removals = {
            ticket: admitted
            for ticket, admitted in self.pending.items()
            if env_edits.removes_reader(self.project, admitted.commits)
        }
        self.pending = removals | self.pending

    def _replayed(self, tickets: list[Ticket]) -> list[BatchMember]:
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
                    self._answer(ticket, Declined.of(error))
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
        return bool(blocked) and self._decline_owner(members, blocked)

    def _decline_owner(self, members: list[BatchMember], blocked: list[str]) -> bool:
        for member in members:
            if paths := obstacles.filter_touched(self.project, member.replayed.base, member.replayed.tip, blocked):
                checkout = obstacles.find_checkout(self.project, self.project.default_branch)
                refusal = obstacles.Obstructed(f"{member.admitted.request.branch} was not landed", checkout, paths)
                self._answer(member.ticket, Declined.of(refusal))
                return True
        return False

    def _settle(self, members: list[BatchMember]) -> None:
        first = members[0].admitted
        checker = Checker(self._caller(members[0].ticket), first.checked_by)
        tips = [member.replayed.tip for member in members]
        queue.announce(self.project, f"Checking {_describe_members(members)}")
        if checker.result(tips[-1]).passed:
            self._advance(members, checker)
            return

        def passes(lengths: list[int]) -> list[bool]:
            queue.announce(self.project, f"A check failed; finding out which of {len(members)} branches broke it")
            return checker.passes([tips[length - 1] for length in lengths])

        culprit = find_first_failure(len(members), checker.width, passes) - 1
        if culprit:
            if self._advance(members[:culprit], checker):
                self._blame(members[culprit], checker)
        elif checker.is_to_blame(first):
            self._blame(members[0], checker)
        else:
            self._look_for_repair(members, checker)

    def _blame(self, member: BatchMember, checker: Checker) -> None:
        self._answer(member.ticket, Declined.of(checker.blame(member.admitted, member.replayed.tip)))

    def _look_for_repair(self, members: list[BatchMember], checker: Checker) -> None:
        """The default branch itself fails. A branch that passes by itself repairs it; the others are not to blame."""
        queue.announce(self.project, f"{self.project.default_branch} fails its checks; looking for a repair")
        alone = iter([member for ticket in (it.ticket for it in members) for member in self._replayed([ticket])])
        while some := list(itertools.islice(alone, checker.width)):
            for member, passed in zip(some, checker.passes([it.replayed.tip for it in some]), strict=True):
                if passed:
                    self._advance([member], checker)
                    return
        for member in members:
            self._answer(member.ticket, Declined.of(checker.base_failure(member.admitted)))

    def _advance(self, members: list[BatchMember], checker: Checker) -> bool:
        """Moves the default branch to the last member's tip. False means that the batch must be put together again."""
        if not all(member.ticket.is_alive for member in members):
            return False
        new, size = members[-1].replayed.tip, len(members)
        result = checker.result(new)
        members = [judged for member in members if (judged := self._held_to_plan(member))]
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
            if not self._decline_owner(members, obstructed.paths):
                raise
            return False
        except branch_move.BranchMoved:
            self.races += 1
            if self.races > _RETRIES:
                raise
            return False
        checks = reports.summarize_checks(result)
        for member in members:
            landed = reports.report_landed(self.project, member.admitted, member.replayed)
            self._answer(member.ticket, landed.replace(batch=len(members), checks=checks))
        return True

    def _held_to_plan(self, member: BatchMember) -> BatchMember | None:
        try:
            return member.replace(admitted=plan_gate.judge(self.project, member.admitted))
        except GitextError as error:
            self._answer(member.ticket, Declined.of(error))
            return None

    def _answer(self, ticket: Ticket, outcome: Landed | Declined) -> None:
        if self.pending.pop(ticket, None):
            ticket.answer(outcome)


def _describe_members(members: Sequence[BatchMember]) -> str:
    return members[0].admitted.request.branch if len(members) == 1 else counted(len(members), "branch", "branches")
