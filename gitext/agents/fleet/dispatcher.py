"""Sees to one repository's plans for `work`: it claims them, and takes each through its stages."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from gitext import files
from gitext.agents.fleet import assignments, claiming, landing, rules
from gitext.agents.fleet.assignments import ENDED, Assignment
from gitext.agents.fleet.charges import Charge
from gitext.agents.fleet.settings import WorkSettings
from gitext.agents.fleet.steps import Step
from gitext.agents.fleet.watchers import Watcher
from gitext.errors import EnvironmentFailure, GitextError
from gitext.locks import Lock
from gitext.plans.claims import leases
from gitext.plans.work.board import Board, BoardEntry
from gitext.project.siblings import Member
from gitext.value import Value
from gitext.workflow.landing.request import Declined

_EXCHANGE_SECONDS = 15
_LONGEST_RENEWAL_SECONDS = 60
_LOGS_KEPT_SECONDS = 14 * 86400


class WorkReport(Value):
    ended: tuple[Assignment, ...]
    held: tuple[Assignment, ...]
    waiting: tuple[BoardEntry, ...]
    """The other open plans that were asked for."""
    fault: GitextError | None
    """Why no more plans were taken."""


class Dispatcher:
    """Holds one repository's charges. `WorkLoop` says when it acts, and how many slots it gets."""

    def __init__(
        self,
        member: Member,
        settings: WorkSettings,
        watcher: Watcher,
        list_locks: Callable[[], list[Lock]],
        look_soon: Callable[[], None],
    ) -> None:
        """`list_locks` gives the locks of every repository's charges. `look_soon` is called when a board changes."""
        self._member = member
        self._project = member.project
        self._list_locks = list_locks
        self._look_soon = look_soon
        self._settings = settings
        self._watcher = watcher
        self._charges: dict[str, Charge] = {}
        self._others: list[Assignment] = []
        """What another `work` in this clone has in hand, or a step that has outlived one."""
        self._ended: list[Assignment] = []
        self._fault: GitextError | None = None
        self._exchange: Step | None = None
        self._exchanges = settings.pushes or claiming.shares_backlog(self._project, settings)
        self._is_exchange_due = self._exchanges
        self._renew_at = self._claim_at = 0.0
        self._exchange_at = time.monotonic() + _EXCHANGE_SECONDS

    def prepare(self) -> None:
        files.expire(assignments.locate_logs(self._project), time.time() - _LOGS_KEPT_SECONDS)
        for plan_id in self._settings.plans:
            landing.unblock(self._project, plan_id)

    def report(self, ranked: list[BoardEntry]) -> WorkReport:
        held = tuple(self._list_own())
        reported = {*self._charges, *(each.plan for each in self._ended if each.stage == "blocked")}
        waiting = tuple(entry for entry in ranked if self._settings.wants(entry.id) and entry.id not in reported)
        return WorkReport(ended=tuple(self._ended), held=held, waiting=waiting, fault=self._fault)

    def tend(self) -> None:
        """Does all that is due and needs no slot."""
        self._adopt()
        for charge in list(self._charges.values()):
            self._advance(charge)
        self._keep_exchanging()
        self._renew_claims()

    @property
    def may_claim(self) -> bool:
        return not self._fault and time.monotonic() >= self._claim_at

    @property
    def has_reason_to_stay(self) -> bool:
        is_busy = any(each.hold is None for each in [*self._list_own(), *self._others])
        is_open_to_more = self._settings.follows and not self._fault
        return bool(is_busy or self._exchange or self._is_exchange_due or is_open_to_more)

    def list_under_way(self) -> list[tuple[Member, Assignment, str]]:
        charges = self._charges.values()
        return [(self._member, each.assignment, each.step.progress if each.step else "") for each in charges]

    def list_own_locks(self) -> list[Lock]:
        return [charge.lock for charge in self._charges.values()]

    def _take_charge(self, assignment: Assignment, lock: Lock) -> Charge:
        charge = Charge(self._member, self._settings, self._watcher, assignment, lock, self._list_locks)
        self._charges[assignment.plan] = charge
        return charge

    def _list_own(self) -> list[Assignment]:
        return [charge.assignment for charge in self._charges.values()]

    @property
    def has_holds(self) -> bool:
        return any(assignment.hold for assignment in self._list_own())

    def _adopt(self) -> None:
        """Takes over the assignments that nobody holds. Their workers may still be running."""
        project, others = self._project, []
        for plan_id in assignments.list_plans(project):
            if plan_id in self._charges or not self._settings.wants(plan_id):
                continue
            lock = assignments.lock(project, plan_id)
            is_free = not self._fault and lock.acquire(wait=False)
            assignment = assignments.load(project, plan_id)
            if not is_free:
                others += [assignment] if assignment and not self._fault else []
            elif assignment is None or assignment.stage == "failed":
                assignments.forget(project, plan_id)
                lock.release()
            else:
                self._take_charge(assignment, lock).resume()
                self._watcher.hear("resumed", self._member, assignment)
        if len(others) < len(self._others):
            self._look_soon()
        self._others = others

    def _advance(self, charge: Charge) -> None:
        has_moved = charge.advance()
        assignment = charge.assignment
        if has_moved:
            self._look_soon()
        if assignment.stage in ENDED:
            self._conclude(charge)
        elif assignment.stage == "starting" and assignment.hold and not self._settings.follows:
            self._fault = self._fault or assignment.hold.to_error()

    def _conclude(self, charge: Charge) -> None:
        assignment = charge.assignment
        assert assignment.stage in ("landed", "blocked", "dropped", "failed")
        self._watcher.hear(assignment.stage, self._member, assignment)
        self._ended.append(assignment)
        if assignment.stage == "failed" and assignment.problem:
            # What kept this worker from starting would do the same to every other.
            self._fault = self._fault or assignment.problem.to_error()
        self._fault = self._fault or rules.judge_run(self._ended)
        self._let_go(charge)
        self._look_soon()
        self._is_exchange_due = self._exchanges

    def _let_go(self, charge: Charge) -> None:
        assignments.forget(self._project, charge.assignment.plan)
        charge.lock.release()
        del self._charges[charge.assignment.plan]

    def list_wanting_slots(self) -> list[Assignment]:
        return [*self._list_own(), *(other for other in self._others if other.stage == "starting")]

    def start_queued(self, plan_id: str) -> None:
        charge = self._charges[plan_id]
        if self._fault:
            charge.assignment = charge.assignment.replace(hold=Declined.from_error(self._fault))
        else:
            charge.start_worker()

    def lift_holds(self, board: Board) -> None:
        if not self._fault:
            for charge in self._charges.values():
                charge.resume_if_due(board)

    def try_claim(self, entry: BoardEntry, is_interrupted: Callable[[], bool]) -> bool:
        """Claims a ready plan and starts it at once. Tells whether it tried, and so may have changed the board."""
        # A landing can leave its plan open, and taking that again might never end.
        has_landed = any(each.plan == entry.id and each.stage == "landed" for each in self._ended)
        if not (self.may_claim and self._settings.wants(entry.id)) or entry.id in self._charges or has_landed:
            return False
        lock = assignments.lock(self._project, entry.id)
        if not lock.acquire(wait=False):
            return False
        if assignments.load(self._project, entry.id):
            lock.release()
            return False
        self._look_soon()
        try:
            self._take_plan(entry, lock, is_interrupted)
        except EnvironmentFailure as error:
            self._note_failed_claim(error)
        return True

    def _take_plan(self, entry: BoardEntry, lock: Lock, is_interrupted: Callable[[], bool]) -> None:
        owner = f"{self._settings.agent[:100]}-{os.urandom(4).hex()}"
        # On record first, or a kill would leave a claim that nobody knows to be theirs.
        assignment = assignments.save(self._project, Assignment(plan=entry.id, title=entry.title, owner=owner))
        charge = self._take_charge(assignment, lock)
        is_claimed = False
        try:
            is_claimed = claiming.claim_if_ready(self._project, self._settings, assignment)
        finally:
            if not (is_claimed or is_interrupted()):
                self._let_go(charge)
        if is_claimed:
            self._watcher.hear("claimed", self._member, assignment)
            charge.start_worker()

    def _note_failed_claim(self, error: GitextError) -> None:
        if self._settings.follows and error.retryable:
            self._watcher.warn(error.message)
            self._claim_at = time.monotonic() + _EXCHANGE_SECONDS
        else:
            self._fault = error

    def _renew_claims(self) -> None:
        if self._charges and time.monotonic() >= self._renew_at:
            leases.renew_since(self._project, dict.fromkeys(self._charges, time.time()))
            lease = self._project.gate_config_or_defaults().claims.lease
            self._renew_at = time.monotonic() + min(lease / 8, _LONGEST_RENEWAL_SECONDS)

    def _keep_exchanging(self) -> None:
        """Exchanges with the remote at the start, after each plan, and now and then."""
        if self._exchange and self._exchange.poll(self._watcher.warn):
            self._exchange = None
            self._look_soon()
            self._exchange_at = time.monotonic() + _EXCHANGE_SECONDS
        if self._exchanges and not self._exchange and (self._is_exchange_due or time.monotonic() >= self._exchange_at):
            self._is_exchange_due = False
            locks = self._list_locks()
            self._exchange = Step(self._project, lambda project: claiming.exchange(project, self._settings), locks)

    def list_steps(self) -> list[Step]:
        return [step for step in (self._exchange, *(charge.step for charge in self._charges.values())) if step]

    def stop_workers(self) -> bool:
        """Asks every worker to stop, and tells whether any still runs."""
        running = [charge for charge in self._charges.values() if charge.stop_worker()]
        return bool(running)
