"""The loop of `work`: it shares the slots among the repositories, and goes on until nothing is ready or under way."""

from __future__ import annotations

import contextlib
import signal
import time
from collections.abc import Callable, Iterator, Mapping

from gitext.agents.fleet import rules
from gitext.agents.fleet.dispatcher import Dispatcher, WorkReport
from gitext.agents.fleet.settings import WorkSettings
from gitext.agents.fleet.watchers import Watcher
from gitext.errors import GitextError
from gitext.locks import Lock
from gitext.plans.work.joint_board import JointBoard
from gitext.project.siblings import Member

_TICK_SECONDS = 0.02
_BOARD_SECONDS = 1


class WorkLoop:
    """Runs one `work`, with a dispatcher for each repository. It starts no thread, as it forks."""

    def __init__(self, settings: Mapping[Member, WorkSettings], slots: int, watcher: Watcher) -> None:
        self._slots = slots
        self._watcher = watcher
        self._dispatchers = {
            member: Dispatcher(member, own, watcher, self._list_locks, self._look_soon)
            for member, own in settings.items()
        }
        self._is_interrupted = False
        self._look_at = 0.0

    def run(self) -> dict[Member, WorkReport]:
        """Works until nothing is ready or under way. On Ctrl-C it ends the workers, and keeps the assignments."""
        for dispatcher in self._dispatchers.values():
            dispatcher.prepare()
        with self._noting_interrupts():
            while not self._is_interrupted and self._take_turn():
                time.sleep(_TICK_SECONDS)
        if self._is_interrupted:
            self._wind_down()
            raise KeyboardInterrupt
        ranked = JointBoard(list(self._dispatchers)).ranked()
        return {
            member: dispatcher.report([joint.entry for joint in ranked if joint.member == member])
            for member, dispatcher in self._dispatchers.items()
        }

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

    def _list_locks(self) -> list[Lock]:
        return [lock for dispatcher in self._dispatchers.values() for lock in dispatcher.list_own_locks()]

    def _look_soon(self) -> None:
        """Has the boards read in this turn. What changes in one repository may make a plan ready in another."""
        self._look_at = 0

    def _take_turn(self) -> bool:
        """Does all that is due, and tells whether there is reason to go on."""
        dispatchers = self._dispatchers.values()
        for dispatcher in dispatchers:
            dispatcher.tend()
        room = self._start_queued()
        has_claimed = False
        if time.monotonic() >= self._look_at and any((room and one.may_claim) or one.has_holds for one in dispatchers):
            self._look_at = time.monotonic() + _BOARD_SECONDS
            joint = JointBoard(list(self._dispatchers))
            for member, board in joint.boards.items():
                self._dispatchers[member].lift_holds(board)
            has_claimed = bool(room) and self._claim(joint, room)
        self._watcher.show([row for dispatcher in dispatchers for row in dispatcher.list_under_way()])
        return has_claimed or any(dispatcher.has_reason_to_stay for dispatcher in dispatchers)

    def _start_queued(self) -> int:
        """Gives queued plans their slots, and returns how many are left."""
        # Two repositories may have a plan of the same id.
        wanting = {
            member.qualify(assignment.plan): (dispatcher, assignment)
            for member, dispatcher in self._dispatchers.items()
            for assignment in dispatcher.list_wanting_slots()
        }
        labelled = [assignment.replace(plan=label) for label, (_, assignment) in wanting.items()]
        allotment = rules.allot_slots(labelled, self._slots)
        for dispatcher, assignment in (wanting[label] for label in allotment.starts):
            dispatcher.start_queued(assignment.plan)
        return allotment.room

    def _claim(self, joint: JointBoard, room: int) -> bool:
        """Claims up to `room` plans and starts each at once. Tells whether a board has changed."""
        tried = 0
        for ready in (each for each in joint.ranked() if not each.entry.blockers):
            if tried == room or self._is_interrupted:
                break
            tried += self._dispatchers[ready.member].try_claim(ready.entry, lambda: self._is_interrupted)
        return bool(tried)

    def _wind_down(self) -> None:
        """Interrupts the steps, and then ends the workers, among them any that a step has only just started."""
        steps = [step for dispatcher in self._dispatchers.values() for step in dispatcher.list_steps()]
        for step in steps:
            step.interrupt()
        while True:
            steps = [step for step in steps if not step.poll(lambda _text: None)]
            running = [dispatcher for dispatcher in self._dispatchers.values() if dispatcher.stop_workers()]
            if not (steps or running):
                return
            time.sleep(_TICK_SECONDS)
