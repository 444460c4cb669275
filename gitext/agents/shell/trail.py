"""Collects the effects of a shell line while it is followed, and bounds the work that following it may take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from gitext.agents.shell.model import Call, Effect, Surroundings

MAX_DEPTH = 40
MAX_STEPS = 50_000


class TooComplex(Exception):
    """The line is past a limit, so the rest of it is not followed."""


class Trail:
    """What all the shells of one line share."""

    def __init__(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings
        self.effects: list[Effect] = []
        self.programs: set[str] = set()
        """The first word of each command that the shell itself starts."""
        self.calls: list[Call] = []
        """Every program that is started, by a shell or by another program."""
        self.is_cut_short = False
        self.makes_folders = False
        self.depth = 0
        self._steps = 0

    def count_steps(self, count: int = 1) -> None:
        """Counts work, and raises TooComplex once the line is past a limit."""
        self._steps += count
        if self._steps > MAX_STEPS or self.depth > MAX_DEPTH:
            raise TooComplex

    def count_text(self, characters: int) -> None:
        """Counts text that is about to be built, since a short line can stand for a great deal of it."""
        self.count_steps(1 + characters // 500)


class CallingShell(Protocol):
    """What a program needs of the shell that started it."""

    trail: Trail

    def spawn(self, call: Call, script: str, arguments: Sequence[str] = ()) -> str | None: ...

    def start_program(self, call: Call) -> str | None: ...

    def switch_folder(self, folder: str | None) -> None: ...
