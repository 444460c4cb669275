"""Keeps the waiting branches admitted on the default branch's tip, and replays them on top of one another."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Collection, Sequence

from gitext.errors import GitextError
from gitext.gates.contents import env_edits
from gitext.git.process import as_lines
from gitext.project import review_holds
from gitext.project.project import Project
from gitext.value import Value
from gitext.workflow.lander.edits import Edit, find_in_commits
from gitext.workflow.lander.regenerations import Pending, Regenerations
from gitext.workflow.landing import caller_environment, holding, outcomes, preflight, queue, reports, reviews, stacking
from gitext.workflow.landing.admission import admit
from gitext.workflow.landing.caller_environment import CallerEnvironment
from gitext.workflow.landing.queue import Ticket
from gitext.workflow.landing.replay import Replayed, replay
from gitext.workflow.landing.request import AdmittedRequest, Declined, Landed

# Agents finish in bursts, and one that is still starting up would cost a whole check run more.
_QUIET_SECONDS = 0.1
_VALIDATING_SECONDS = 3
# How long a stacked branch waits for its parent's `finish` to start, and then to validate.
_PARENT_STARTING_SECONDS = 1.5
_PARENT_VALIDATING_SECONDS = 15


class WaitingBranch:
    def __init__(
        self, ticket: Ticket, admitted: AdmittedRequest, environment: CallerEnvironment, caller: Project
    ) -> None:
        self.ticket = ticket
        self.admitted = admitted
        self.environment = environment
        self.caller = caller
        """The project with the environment of whoever asked, in which this branch's checks run."""
        self.removes_reader = env_edits.removes_reader(caller, admitted.commits)
        self.lands_alone = False
        self.may_follow = True
        """Whether it may share a run with the branches that it is stacked on."""
        self.notices: list[str] = []
        self._run_keys: dict[str, object] = {}

    @property
    def group(self) -> object:
        """A key that is equal for the branches which can share a run."""
        if self.lands_alone or self.admitted.lands_alone:
            return self.ticket.id
        # The key takes a search of PATH, which is too slow to repeat for each branch at each decision.
        if (tip := self.admitted.default_tip) not in self._run_keys:
            self._run_keys = {tip: caller_environment.compute_run_key(self.caller, self.admitted)}
        return self.admitted.configs, self._run_keys[tip]

    @functools.cached_property
    def edits(self) -> tuple[Edit, ...]:
        return find_in_commits(self.caller.repo, (commit.id for commit in self.admitted.commits))

    @functools.cached_property
    def was_refused(self) -> bool:
        """Whether a check has failed these very commits before."""
        request = self.admitted.request
        last = outcomes.find_last(self.caller, request.branch, request.tip, request.label)
        return last is not None and last.code == "CHECK_FAILED"


class Member(Value):
    """A waiting branch, replayed on top of the members before it."""

    waiting: WaitingBranch
    replayed: Replayed


class Line:
    """The branches that this account has asked to land, by ticket id and in order of arrival."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.tip = ""
        self.waiting: dict[str, WaitingBranch] = {}
        self._first_seen: dict[str, float] = {}
        self._validating: list[str] = []
        self._foreign: set[str] = set()
        self._callers: dict[frozenset[tuple[str, str]], Project] = {}
        self._replays: dict[tuple[str, str, tuple[str, ...]], Replayed] = {}
        self._members: dict[str, Member] = {}
        self.regenerations = Regenerations()

    def read_queue(self) -> bool:
        """Takes in new tickets and drops withdrawn ones. Returns whether there were any."""
        tickets = {ticket.id: ticket for ticket in queue.list_waiting(self._project) if ticket.id not in self._foreign}
        before = list(self.waiting)
        self._first_seen = {name: self._first_seen.get(name, time.monotonic()) for name in tickets}
        self._validating = [name for name, ticket in tickets.items() if name not in before and not ticket.is_ready]
        self.waiting = {name: waiting for name, waiting in self.waiting.items() if name in tickets}
        for name, ticket in tickets.items():
            if name not in before and name not in self._validating:
                self._take_in(ticket)
        self.regenerations.keep_only(self.waiting)
        return list(self.waiting) != before

    def _take_in(self, ticket: Ticket) -> None:
        environment, admitted = ticket.read_environment(), ticket.read_request()
        if not (environment and admitted):
            self._foreign.add(ticket.id)
            return
        variables = environment.variables
        caller = self._callers.setdefault(frozenset(variables.items()), self._project.for_caller(variables))
        self.waiting[ticket.id] = WaitingBranch(ticket, admitted, environment, caller)

    @property
    def is_empty(self) -> bool:
        return not self.waiting and not self._is_any_validating(_VALIDATING_SECONDS)

    @property
    def expects_more(self) -> bool:
        """Says whether another branch is likely to be ready in a moment."""
        is_burst = len(self._first_seen) > 1 and time.monotonic() - max(self._first_seen.values()) < _QUIET_SECONDS
        return is_burst or self._is_any_validating(_VALIDATING_SECONDS)

    def _is_any_validating(self, seconds: float) -> bool:
        return any(time.monotonic() - self._first_seen[name] < seconds for name in self._validating)

    def choose_group(self) -> list[Member]:
        """Replays the oldest branch and those that can share its run, and answers those that get no run."""
        for waiting in list(self.waiting.values()):
            self._admit_on_tip(waiting)
        # A value that landed just ahead of a key's removal would stay readable in history. Behind it, it is refused.
        candidates = sorted(self.waiting.values(), key=lambda waiting: not waiting.removes_reader)
        members: list[Member] = []
        group, is_held = None, False
        for waiting in (waiting for waiting in candidates if not waiting.admitted.loans):
            if members and waiting.group != group:
                continue
            # Runs may be under way with it, so it keeps its place while it or one ahead waits for a regeneration.
            member = self._members.get(waiting.ticket.id)
            try:
                member = member if is_held else self._replay_or_answer(waiting, members)
            except Pending as pending:
                is_held = pending.holds_line or member is not None
            if member:
                members.append(member)
                group = group or waiting.group
        followers = (waiting for waiting in candidates if waiting.admitted.follows and waiting.may_follow)
        for waiting in sorted(followers, key=lambda waiting: len(waiting.admitted.loans)):
            # One that does not apply here is answered once its parents have been.
            with contextlib.suppress(GitextError, Pending):
                if members and waiting.group == group and not is_held:
                    members.append(self._replay(waiting, members, may_regenerate=False))
        self._members = {member.waiting.ticket.id: member for member in members}
        return members

    def _admit_on_tip(self, waiting: WaitingBranch) -> None:
        try:
            if not self.tip:
                raise preflight.build_no_default_branch_error(self._project, waiting.admitted.default_tip)
            if waiting.admitted.default_tip != self.tip:
                waiting.admitted = admit(waiting.caller, waiting.admitted.request, self.tip)
                caller_environment.refuse_if_outdated(waiting.environment, waiting.admitted)
                # The config may ask for verdicts by now, or a parent's landing may have let it be squashed.
                if waiting.admitted.is_judged and self._hold_for_review(waiting):
                    return
        except GitextError as error:
            self.decline(waiting, error)
            return
        if not waiting.admitted.commits:
            self.answer(waiting, reports.report_nothing_new(self._project, waiting.admitted, self.tip))

    def _hold_for_review(self, waiting: WaitingBranch) -> bool:
        """Turns the ticket into a hold if the branch has to wait for a reviewer, and says whether it did."""
        project, ticket, admitted = self._project, waiting.ticket, waiting.admitted
        review = reviews.assess(project, admitted)
        if not review.calls_for_hold:
            return False
        fires_triggers = ticket.fires_triggers
        hold = holding.hold_branch(project, admitted, review, waiting.environment, fires_triggers=fires_triggers)
        self.decline(waiting, holding.build_answer(project, hold, admitted))
        outcome = ticket.read_outcome()
        if not (isinstance(outcome, Declined) and outcome.is_held):
            # It was withdrawn meanwhile.
            review_holds.drop(project, hold.branch)
            return True
        # The hold speaks for the branch from now on, so no later `finish` may take this for its outcome.
        ticket.mark_reported()
        if fires_triggers:
            holding.ask_for_reviewer(waiting.caller, hold)
        return True

    def _replay_or_answer(
        self, waiting: WaitingBranch, ahead: list[Member], *, may_regenerate: bool = True
    ) -> Member | None:
        """Replays the branch behind those `ahead`, or answers it if it conflicts or has nothing new.

        A branch that conflicts only with those ahead of it waits, as they may yet drop out.
        """
        try:
            member = self._replay(waiting, ahead, may_regenerate=may_regenerate)
        except GitextError as error:
            if ahead:
                with contextlib.suppress(Pending):
                    self._replay_or_answer(waiting, [], may_regenerate=False)
            else:
                self.decline(waiting, error)
            return None
        if member.replayed.commits or ahead:
            return member
        self.answer(waiting, reports.report_nothing_new(self._project, waiting.admitted, self.tip))
        return None

    def build(self, names: Sequence[str], *, may_regenerate: bool = False) -> list[Member] | None:
        """Replays exactly these branches, or returns None if one of them does not apply there.

        If a file has yet to be regenerated, `may_regenerate` sets that going and raises Pending.
        """
        members: list[Member] = []
        try:
            for name in names:
                members.append(self._replay(self.waiting[name], members, may_regenerate=may_regenerate))
        except Pending:
            if may_regenerate:
                raise
            return None
        except GitextError:
            return None
        return members

    def tip_of(self, members: Sequence[Member]) -> str:
        return members[-1].replayed.tip if members else self.tip

    def _replay(self, waiting: WaitingBranch, ahead: Sequence[Member], *, may_regenerate: bool) -> Member:
        """Replays the branch behind those `ahead`. It does so once, so a stack keeps the commits that were checked."""
        admitted, onto = waiting.admitted, self.tip_of(ahead)
        done = {commit.id for member in ahead for commit in member.waiting.admitted.commits}
        key = (waiting.ticket.id, onto, tuple(commit.id for commit in admitted.commits if commit.id not in done))
        if key not in self._replays:
            find = functools.partial(
                self.regenerations.find, waiting.ticket.id, waiting.caller, may_start=may_regenerate
            )
            replayed = replay(self._project, admitted, onto, done, regenerate=find)
            if admitted.request.override is None:
                env_edits.judge_replayed(self._project, replayed.base, replayed.tip)
            self._replays[key] = replayed
        return Member(waiting=waiting, replayed=self._replays[key])

    def forget_pruned_replays(self) -> None:
        """Forgets the replays that a gc has taken during a run, as no ref holds them."""
        held = {waiting.admitted.request.tip for waiting in self.waiting.values()}
        if tips := {replayed.tip for replayed in self._replays.values()} - held:
            # The long-lived `cat-file` would still find them, in a deleted pack that it has open.
            answers = self._project.repo.run("cat-file", "--batch-check", stdin=as_lines(tips)).lines
            pruned = {answer.split()[0] for answer in answers if answer.endswith(" missing")}
            self._replays = {key: replayed for key, replayed in self._replays.items() if replayed.tip not in pruned}
            if pruned:
                self.regenerations.keep_only(())

    def decline_orphans(self) -> None:
        """Declines the stacked branches whose parents are not finishing too."""
        for waiting in list(self.waiting.values()):
            lenders = {loan.name for loan in waiting.admitted.loans}
            if lenders and waiting.admitted.default_tip == self.tip and not self._expects_parent(waiting, lenders):
                is_parent_held = any(review_holds.find(self._project, lender) for lender in lenders)
                if not (is_parent_held and self._hold_for_review(waiting)):
                    self.decline(waiting, stacking.build_refusal(self._project, waiting.admitted))

    def _expects_parent(self, child: WaitingBranch, lenders: Collection[str]) -> bool:
        age = time.monotonic() - self._first_seen[child.ticket.id]
        if age < _PARENT_STARTING_SECONDS or self._is_any_validating(_PARENT_VALIDATING_SECONDS):
            return True
        # A parent with as many loans is no parent: two branches that hold each other's commits would wait for ever.
        owed = len(lenders)
        parents = (waiting.admitted for waiting in self.waiting.values())
        return any(parent.request.branch in lenders and len(parent.loans) < owed for parent in parents)

    def decline(self, waiting: WaitingBranch, error: GitextError) -> None:
        self.answer(waiting, Declined.from_error(error))

    def answer(self, waiting: WaitingBranch, outcome: Landed | Declined) -> None:
        name = waiting.ticket.id
        if self.waiting.pop(name, None):
            waiting.ticket.answer(outcome)
        self._replays = {key: replayed for key, replayed in self._replays.items() if key[0] != name}
