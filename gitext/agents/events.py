"""Describes what happens in an agent's session, and what gitext answers, in terms that belong to no host."""

from __future__ import annotations

from typing import Literal

from gitext.agents.shell.model import Read
from gitext.errors import Refusal
from gitext.value import Value

EventKind = Literal[
    "start",
    "prompt",
    "before-tool",
    "permission",
    "after-tool",
    "after-command",
    "answer",
    "stop",
    "interrupt",
    "end",
    "add-worktree",
    "remove-worktree",
]

# Cursor drops the whole of a longer text, and with it the messages that the turn's end would then remove.
MAX_CONTEXT = 10_000
SHIM_PATH = "gitext/shims/agent"
"""The script, below the git directory, through which every host sends its events."""


class Replacement(Value):
    """One part of an edit. Without `old`, `new` is the file's whole text."""

    path: str
    new: str
    old: str = ""


class ToolCall(Value):
    """A shell line, an edit, or a call of a tool that reads or searches."""

    folder: str
    """Where the line starts, or what relative paths are relative to."""
    line: str | None = None
    paths: tuple[str, ...] = ()
    replacements: tuple[Replacement, ...] = ()
    """What an edit will do, as far as the host says. Their paths are absolute."""
    reads: tuple[Read, ...] = ()


class Event(Value):
    """One call of a hook, as a host's adapter has read it."""

    kind: EventKind
    host: str
    session: str
    folder: str
    subagent: str = ""
    tells_subagents_apart: bool = False
    call: ToolCall | None = None
    succeeded: bool = False
    """The call's shell line has exited with status 0. Only a project with triggers on commands finds that out."""
    takes_context: bool = True
    """Whether the host passes on what is said with an allowed tool call."""
    turn: str = ""
    """Only from a host that takes no context with a prompt. The inbox then comes with a turn's first tool result."""
    answer: str | None = None
    """The agent's last message. A host that leaves it out of its stop has sent it as an "answer" event."""
    completed: bool = True
    """False if the turn was aborted or failed."""
    continued: bool = False
    """The host's loop guard: a hook has already continued this turn."""
    waiting: bool = False
    """The session has background work that will wake it."""
    worktree: str = ""
    """The name to add, or the path to remove."""


class Response(Value):
    """What gitext answers to an event. With nothing set, it has no opinion."""

    refusal: Refusal | None = None
    context: str = ""
    continuation: str = ""
    worktree: str = ""
