"""Decides when a check may start, across all of gitext's processes.

Slots cap how many checks run at once for one target. Turns keep the runs of one check apart, as they may use the same
port, database or folder. Whoever wants either one adds a hold and then looks at the others again, so two who cross see
each other and both step back.
"""

from __future__ import annotations

import os

from gitext.checks import durations, holds, inputs
from gitext.checks.holds import GATE, IN_PLACE, LANDING, Hold, HoldFile, Waiter
from gitext.checks.location import name_for_target
from gitext.checks.variables import PARENT_VARIABLE
from gitext.project.config.model import Config
from gitext.project.project import Project

# A landing waits for a lower run until that has taken this many times its usual time, and these seconds more.
_SLOW_FACTOR = 2
_SLOW_MARGIN_SECONDS = 5


def parallel_limit(config: Config) -> int:
    """Returns how many checks may run at once: the config's number, or one for each core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return config.max_parallel_checks or cores or 1


class _Claim:
    """A hold that has no check of its own, and can therefore simply be taken again once it is lost."""

    def __init__(self, project: Project, topic: str, rank: int) -> None:
        self._project = project
        self._topic = topic
        self._rank = rank
        self._hold: Hold | None = None

    def renew(self) -> None:
        if self._hold is None or self._hold.is_lost:
            self.release()
            self._hold = Hold(self._project, self._topic, self._rank)

    def release(self) -> None:
        if self._hold:
            self._hold.release()
            self._hold = None


class LanderPause(_Claim):
    """Keeps landings from starting new runs, and gives this process the next slots. Runs under way go on and land."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, name_for_target(project, holds.PAUSE), GATE)
        self._was_slow = False

    def renew(self) -> None:
        """Pauses the landings, unless one of them has already found this process too slow to wait for."""
        if self._hold and self._hold.was_too_slow:
            self._was_slow = True
        if not self._was_slow:
            super().renew()

    def __enter__(self) -> LanderPause:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.release()


class Slots:
    """The slots that one run holds."""

    def __init__(self, project: Project, config: Config, *, landing: bool = False, waits: bool = True) -> None:
        self._project = project
        self._limit = parallel_limit(config)
        self.landing = landing
        self._rank = LANDING if landing else GATE
        self._held: list[Hold] = []
        self._slot = name_for_target(project, "slot")
        self._wanted = name_for_target(project, "slot-wanted")
        self._pause = name_for_target(project, holds.PAUSE)
        self._claim = _Claim(project, self._wanted, self._rank)
        self._waiter = Waiter(project, self._rank)
        self._has_begun = False
        nested = os.environ.get(PARENT_VARIABLE) == project.repo.common_dir
        self._granted = 1 if nested or not waits else 0

    def hold(self, wanted: int) -> int:
        """Takes or frees slots to get as near to `wanted` as it can without waiting, and says how many it has."""
        for lost in [slot for slot in self._held if slot.is_lost]:
            self._held.remove(lost)
            lost.release()
        while self._held and self._count > wanted:
            self._held.pop().release()
        if self._count < min(wanted, self._limit):
            self._take_more(min(wanted, self._limit))
        else:
            self._claim.release()
        return self._count

    def hold_while_waiting(self, running: int) -> None:
        """Keeps the slots of the running checks. A run that only waits keeps one, unless a landing wants it."""
        self.hold(running or (0 if self._find_superiors() else 1))

    @property
    def _count(self) -> int:
        return self._granted + len(self._held)

    def _take_more(self, wanted: int) -> None:
        if superiors := self._find_superiors():
            self._waiter.wait_for(superiors)
            return
        while self._count < wanted and len(holds.list_holds(self._project, self._slot)) < self._limit:
            self._held.append(Hold(self._project, self._slot, self._rank))
            if len(holds.list_holds(self._project, self._slot)) > self._limit:
                self._held.pop().release()
                break
            self._has_begun = True
        if self._count >= wanted:
            self._claim.release()
            return
        if self.landing or holds.is_pausing(holds.list_holds(self._project, self._pause)):
            self._claim.renew()
        self._waiter.wait_for(holds.list_holds(self._project, self._slot))

    def _find_superiors(self) -> list[HoldFile]:
        """Finds the holds for which this run has to stand back, even if a slot is free."""
        pauses = holds.list_holds(self._project, self._pause)
        if holds.is_pausing(pauses) or (self.landing and self._has_begun):
            return []
        if self.landing:
            return [pause for pause in pauses if pause.is_permitted]
        return holds.list_holds(self._project, self._wanted)

    def __enter__(self) -> Slots:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.hold(0)


def _identify_check(project: Project, name: str) -> str:
    """Digests what makes runs those of one check. On another target, a name with another command is another check."""
    if project.target is None:
        return inputs.digest(name)
    own, usual = (view.gate_config_or_defaults().checks.get(name) for view in (project, project.onto(None)))
    return inputs.digest(name, own.run) if own and not (usual and usual.run == own.run) else inputs.digest(name)


class Turn:
    """One run's right to start a check, across all of gitext's processes. A `concurrent` check always gets it."""

    def __init__(self, project: Project, check: str, rank: int, *, concurrent: bool = False) -> None:
        self._project = project
        self._check = check
        self._rank = rank
        self.is_concurrent = concurrent
        self._topic = "concurrent" if concurrent else f"turn-{_identify_check(project, check)[:16]}"
        self._wanted = f"{self._topic}-wanted"
        self._claim = _Claim(project, self._wanted, rank)
        self._waiter = Waiter(project, rank)
        self._hold: Hold | None = None

    def take(self) -> bool:
        """Takes the turn if it is free, without waiting. If not, runs of a lower rank stand back until `release`."""
        blockers = self._find_blockers()
        if not blockers:
            self._hold = Hold(self._project, self._topic, self._rank, seconds=self._find_allowance())
            blockers = self._find_blockers()
        if not blockers:
            self._claim.release()
            return True
        self._release_hold()
        if self._rank != IN_PLACE:
            self._claim.renew()
        self._waiter.wait_for(blockers)
        return False

    @property
    def variables(self) -> dict[str, str]:
        """The variables by which others find the processes of the check, once it has its turn."""
        assert self._hold
        names = [holds.PERMIT_VARIABLE] if self.is_concurrent else [holds.PERMIT_VARIABLE, holds.TURN_VARIABLE]
        return dict.fromkeys(names, self._hold.file.permit)

    def raise_if_lost(self) -> None:
        if self._hold:
            self._hold.raise_if_lost()

    def release(self) -> None:
        self._claim.release()
        self._release_hold()

    def _release_hold(self) -> None:
        if self._hold:
            self._hold.release()
            self._hold = None

    def _find_blockers(self) -> list[HoldFile]:
        found = [] if self.is_concurrent else holds.list_holds(self._project, self._topic, self._wanted)
        return [hold for hold in found if self._must_wait_for(hold)]

    def _must_wait_for(self, other: HoldFile) -> bool:
        if other.topic == self._wanted:
            return other.rank > self._rank
        is_this_run = self._hold is not None and other == self._hold.file
        return not is_this_run and not other.rank == self._rank == IN_PLACE

    def _find_allowance(self) -> float | None:
        """Returns how long a landing waits for this run. With no usual time to go by, only its timeout ends it."""
        usual = None if self._rank == LANDING else durations.usual_seconds(self._project, self._check)
        return None if usual is None else usual * _SLOW_FACTOR + _SLOW_MARGIN_SECONDS
