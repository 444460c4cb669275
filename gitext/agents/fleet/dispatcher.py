"""The loop of `work`: it claims plans for the free slots, and keeps going until nothing is ready or under way."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Callable, Iterator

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
from gitext.project.project import Project
from gitext.value import Value
from gitext.workflow.landing.request import Declined

_TICK_SECONDS = 0.02
_BOARD_SECONDS = 1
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
    """Runs one `work`. It starts no thread, as it forks."""

    def __init__(self, project: Project, settings: WorkSettings, watcher: Watcher) -> None:
        self._project = project
        self._settings = settings
        self._watcher = watcher
        self._charges: dict[str, Charge] = {}
        self._others: list[Assignment] = []
        """What another `work` in this clone has in hand, or a step that has outlived one."""
        self._ended: list[Assignment] = []
        self._fault: GitextError | None = None
        self._exchange: Step | None = None
        self._exchanges = settings.pushes or claiming.shares_backlog(project, settings)
        self._is_exchange_due = self._exchanges
        self._is_interrupted = False
        self._look_at = self._renew_at = self._claim_at = 0.0
        self._exchange_at = time.monotonic() + _EXCHANGE_SECONDS

    def run(self) -> WorkReport:
        """Works until nothing is ready or under way. On Ctrl-C it ends the workers, and keeps the assignments."""
        files.expire(assignments.locate_logs(self._project), time.time() - _LOGS_KEPT_SECONDS)
        for plan_id in self._settings.plans:
            landing.unblock(self._project, plan_id)
        with self._noting_interrupts():
            while not self._is_interrupted and self._take_turn():
                time.sleep(_TICK_SECONDS)
        if self._is_interrupted:
            self._wind_down()
            raise KeyboardInterrupt
        held = tuple(charge.assignment for charge in self._charges.values())
        reported = {*self._charges, *(each.plan for each in self._ended if each.stage == "blocked")}
        waiting = tuple(entry for entry in self._rank(Board(self._project)) if entry.id not in reported)
        return WorkReport(ended=tuple(self._ended), held=held, waiting=waiting, fault=self._fault)

    @contextlib.contextmanager
    def _noting_interrupts(self) -> Iterator[None]:
        """Puts Ctrl-C off to the end of a turn. A second one takes effect at once."""

        def note(number: int, _frame: object) -> None:
            self._is_interrupted = True
            signal.signal(number, earlier[number])

        earlier: dict[int, Callable[..., object] | int | None] = {
            number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            yield
        except GitextError:
            # The terminal's Ctrl-C has also reached git.
            if not self._is_interrupted:
                raise
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    def _take_turn(self) -> bool:
        """Does all that is due, and tells whether there is reason to go on."""
        self._adopt()
        for charge in list(self._charges.values()):
            self._advance(charge)
        self._keep_exchanging()
        self._renew_claims()
        room = self._start_queued()
        may_claim = room and not self._fault and time.monotonic() >= self._claim_at
        has_claimed = False
        if time.monotonic() >= self._look_at and (may_claim or self._has_holds):
            self._look_at = time.monotonic() + _BOARD_SECONDS
            board = Board(self._project)
            self._lift_holds(board)
            has_claimed = bool(may_claim) and self._claim(board, room)
        self._watcher.show(
            [(each.assignment, each.step.progress if each.step else "") for each in self._charges.values()]
        )
        is_busy = any(each.hold is None for each in [*self._list_own(), *self._others])
        is_open_to_more = self._settings.follows and not self._fault
        return bool(is_busy or has_claimed or self._exchange or self._is_exchange_due or is_open_to_more)

    def _list_locks(self) -> list[Lock]:
        return [charge.lock for charge in self._charges.values()]

    def _take_charge(self, assignment: Assignment, lock: Lock) -> Charge:
        charge = Charge(self._project, self._settings, self._watcher, assignment, lock, self._list_locks)
        self._charges[assignment.plan] = charge
        return charge

    def _list_own(self) -> list[Assignment]:
        return [charge.assignment for charge in self._charges.values()]

    @property
    def _has_holds(self) -> bool:
        return any(assignment.hold for assignment in self._list_own())

    def _rank(self, board: Board) -> list[BoardEntry]:
        return [entry for entry in board.ranked() if self._settings.wants(entry.id)]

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
                self._watcher.hear("resumed", assignment)
        if len(others) < len(self._others):
            self._look_at = 0
        self._others = others

    def _advance(self, charge: Charge) -> None:
        has_moved = charge.advance()
        assignment = charge.assignment
        if has_moved:
            self._look_at = 0
        if assignment.stage in ENDED:
            self._conclude(charge)
        elif assignment.stage == "starting" and assignment.hold and not self._settings.follows:
            self._fault = self._fault or assignment.hold.to_error()

    def _conclude(self, charge: Charge) -> None:
        assignment = charge.assignment
        assert assignment.stage in ("landed", "blocked", "dropped", "failed")
        self._watcher.hear(assignment.stage, assignment)
        self._ended.append(assignment)
        if assignment.stage == "failed" and assignment.problem:
            # What kept this worker from starting would do the same to every other.
            self._fault = self._fault or assignment.problem.to_error()
        self._fault = self._fault or rules.judge_run(self._ended)
        self._let_go(charge)
        self._look_at = 0
        self._is_exchange_due = self._exchanges

    def _let_go(self, charge: Charge) -> None:
        assignments.forget(self._project, charge.assignment.plan)
        charge.lock.release()
        del self._charges[charge.assignment.plan]

    def _start_queued(self) -> int:
        """Gives queued plans their slots, and returns how many are left."""
        arriving = [other for other in self._others if other.stage == "starting"]
        allotment = rules.allot_slots([*self._list_own(), *arriving], self._settings.slots)
        for plan_id in allotment.starts:
            charge = self._charges[plan_id]
            if self._fault:
                charge.assignment = charge.assignment.replace(hold=Declined.from_error(self._fault))
            else:
                charge.start_worker()
        return allotment.room

    def _lift_holds(self, board: Board) -> None:
        if not self._fault:
            for charge in self._charges.values():
                charge.resume_if_due(board)

    def _claim(self, board: Board, room: int) -> bool:
        """Claims up to `room` plans and starts each at once. Tells whether the board has changed."""
        # A landing can leave its plan open, and taking that again might never end.
        had = {*self._charges, *(assignment.plan for assignment in self._ended if assignment.stage == "landed")}
        ready = [entry for entry in self._rank(board) if not entry.blockers and entry.id not in had]
        tried = 0
        for entry in ready:
            if tried == room or self._is_interrupted:
                break
            lock = assignments.lock(self._project, entry.id)
            if not lock.acquire(wait=False):
                continue
            if assignments.load(self._project, entry.id):
                lock.release()
                continue
            tried += 1
            self._look_at = 0
            try:
                self._take_plan(entry, lock)
            except EnvironmentFailure as error:
                self._note_failed_claim(error)
                break
        return bool(tried)

    def _take_plan(self, entry: BoardEntry, lock: Lock) -> None:
        owner = f"{self._settings.agent[:100]}-{os.urandom(4).hex()}"
        # On record first, or a kill would leave a claim that nobody knows to be theirs.
        assignment = assignments.save(self._project, Assignment(plan=entry.id, title=entry.title, owner=owner))
        charge = self._take_charge(assignment, lock)
        is_claimed = False
        try:
            is_claimed = claiming.claim_if_ready(self._project, self._settings, assignment)
        finally:
            if not (is_claimed or self._is_interrupted):
                self._let_go(charge)
        if is_claimed:
            self._watcher.hear("claimed", assignment)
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
            self._exchange, self._look_at = None, 0
            self._exchange_at = time.monotonic() + _EXCHANGE_SECONDS
        if self._exchanges and not self._exchange and (self._is_exchange_due or time.monotonic() >= self._exchange_at):
            self._is_exchange_due = False
            locks = self._list_locks()
            self._exchange = Step(self._project, lambda project: claiming.exchange(project, self._settings), locks)

    def _wind_down(self) -> None:
        """Interrupts the steps, and then ends the workers, among them any that a step has only just started."""
        steps = [step for step in (self._exchange, *(charge.step for charge in self._charges.values())) if step]
        for step in steps:
            step.interrupt()
        while True:
            steps = [step for step in steps if not step.poll(lambda _text: None)]
            running = [charge for charge in self._charges.values() if charge.stop_worker()]
            if not (steps or running):
                return
            time.sleep(_TICK_SECONDS)
