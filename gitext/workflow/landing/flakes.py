"""Remembers the checks and tests that have both failed and passed on one tree."""

from __future__ import annotations

import time
from collections.abc import Sequence

from gitext.project import state_files
from gitext.project.project import Project
from gitext.value import Value

_KEPT_SECONDS = 30 * 86400
_MOST_KEPT = 1000


class Flake(Value):
    check: str
    tests: tuple[str, ...]
    """Empty where the check left no report."""
    time: float
    log: str | None


class FlakeLog(Value):
    flakes: tuple[Flake, ...] = ()


def list_recent(project: Project) -> list[Flake]:
    """Lists the flakes of the last 30 days, oldest first."""
    log = state_files.load(project.state("flakes.json"), FlakeLog) or FlakeLog()
    return [flake for flake in log.flakes if flake.time > time.time() - _KEPT_SECONDS]


def record(project: Project, check: str, tests: Sequence[str], log: str | None) -> None:
    flakes = (*list_recent(project), Flake(check=check, tests=tuple(tests), time=time.time(), log=log))
    state_files.save(project.state("flakes.json"), FlakeLog(flakes=flakes[-_MOST_KEPT:]))
