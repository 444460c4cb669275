"""Shows how `work` goes: as a live table on a terminal, as lines elsewhere, or as JSON Lines."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitext.agents.fleet import assignments
from gitext.agents.fleet.assignments import Assignment
from gitext.agents.fleet.watchers import EventKind
from gitext.cli.session import ENVELOPE_VERSION, describe_error
from gitext.project.console import spell
from gitext.project.project import Listener
from gitext.project.siblings import Member
from gitext.text import duration, one_line, utc_time

if TYPE_CHECKING:
    from rich.live import Live

_REDRAW_SECONDS = 0.25
_STATES = {"queued": "waits for a slot", "finishing": "landing"}


class WorkDisplay(Listener):
    """Shows the events of `work`, and the project's warnings too.

    The usual console would start a thread for its progress, and would break the table.
    """

    def __init__(self, *, wants_events: bool) -> None:
        self._wants_events = wants_events
        self._live: Live | None = None
        self._drawn = 0.0
        self._warned: set[str] = set()

    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        if self._wants_events or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
            yield
            return
        import rich.console
        import rich.live

        terminal = rich.console.Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._live = rich.live.Live(console=terminal, auto_refresh=False, transient=True, redirect_stdout=False)
        with self._live:
            # A killed `work` could not bring the cursor back.
            terminal.show_cursor(True)
            yield
        self._live = None

    def hear(self, kind: EventKind, member: Member, assignment: Assignment) -> None:
        if self._wants_events:
            self.emit(kind, **describe_assignment(member, assignment, kind))
        elif (sentence := _describe_event(kind, assignment)) and not (self._live and kind == "started"):
            self._say(f"{member.qualify(assignment.plan)}: {sentence}")

    def warn(self, text: str) -> None:
        if text in self._warned:
            return
        self._warned.add(text)
        if self._wants_events:
            self.emit("warning", message=spell(text))
        else:
            self._say(f"warning: {text}")

    def emit(self, kind: str, **fields: object) -> None:
        event = {"version": ENVELOPE_VERSION, "event": kind, "time": utc_time(), **fields}
        # A reader that has gone away is no reason to abandon the workers.
        with contextlib.suppress(OSError):
            print(json.dumps(event, separators=(",", ":"), default=vars), flush=True)

    def show(self, under_way: list[tuple[Member, Assignment, str]]) -> None:
        if self._live is None or time.monotonic() - self._drawn < _REDRAW_SECONDS:
            return
        import rich.table

        self._drawn = time.monotonic()
        table = rich.table.Table("PLAN", "STATE", "ATTEMPT", "FOR", "NOW", box=None, pad_edge=False)
        rows = [self._build_row(member, assignment, progress) for member, assignment, progress in under_way]
        room = self._live.console.width - max((len(row[0]) + len(row[1]) for row in rows), default=0) - 28
        for *cells, doing in rows:
            table.add_row(*cells, doing[: max(room, 0)])
        self._live.update(table if rows else "Waiting for a plan to be ready.", refresh=True)

    def _build_row(self, member: Member, assignment: Assignment, progress: str) -> list[str]:
        if assignment.hold:
            state, doing = "held", assignment.hold.message
        else:
            state, doing = _STATES.get(assignment.stage, assignment.stage), progress
        if assignment.stage == "working":
            doing = "".join(assignments.read_last_output(member.project, assignment)[-1:])
        elapsed = duration(max(time.time() - assignment.since, 0))
        title = f"{member.name}: {assignment.title}" if member.name else assignment.title
        return [one_line(title)[:32], state, str(assignment.attempt or 1), elapsed, one_line(doing)]

    def _say(self, text: str) -> None:
        with contextlib.suppress(OSError):
            if self._live:
                self._live.console.print(one_line(spell(text)), soft_wrap=True)
            else:
                print(one_line(spell(text)), file=sys.stderr, flush=True)


def describe_assignment(member: Member, assignment: Assignment, kind: str) -> dict[str, object]:
    """Returns the assignment as an event and `--json` show it."""
    problem = assignment.hold or (assignment.problem if kind in ("retry", "blocked", "dropped", "failed") else None)
    return {
        "plan": member.qualify(assignment.plan),
        "title": assignment.title,
        "attempt": assignment.attempt,
        "worktree": assignment.name,
        "log": assignments.locate_log(member.project, assignment.plan),
        "commit": assignment.commit,
        "notice": assignment.notice or None,
        "error": describe_error(problem.to_error()) if problem else None,
    }


def _describe_event(kind: EventKind, assignment: Assignment) -> str:
    problem = assignment.hold or assignment.problem
    cause = problem.message if problem else ""
    commit = f" as {assignment.commit[:10]}" if assignment.commit else ""
    sentences = {
        "resumed": "carrying on from an earlier run.",
        "started": f"attempt {assignment.attempt} started.",
        "retry": f"goes back to a worker. {cause}",
        "landed": f"landed{commit}. {assignment.notice}".strip(),
        "failed": f"no worker could start. {cause}",
        **{word: f"{word}. {cause}" for word in ("held", "blocked", "dropped")},
    }
    return sentences.get(kind, "")
