"""What `work` tells whoever shows its progress."""

from __future__ import annotations

from typing import Literal, Protocol

from gitext.agents.fleet.assignments import Assignment
from gitext.project.siblings import Member

EventKind = Literal[
    "claimed", "resumed", "started", "exited", "retry", "held", "landed", "blocked", "dropped", "failed"
]


class Watcher(Protocol):
    """Hears how the work goes."""

    def hear(self, kind: EventKind, member: Member, assignment: Assignment) -> None: ...

    def warn(self, text: str) -> None: ...

    def show(self, under_way: list[tuple[Member, Assignment, str]]) -> None:
        """Gets each assignment with what its step is doing, many times a second."""
