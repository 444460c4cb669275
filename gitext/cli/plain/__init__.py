"""The commands that agents call all day, most often with no option. click then has nothing to parse.

Importing it would be a third of such a command's time, so these modules do without it. Each has a `run`, which takes
the Session, the command's arguments, and its options as keywords with their defaults. The declarations for click
pass everything on to that.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.cli.session import Reply, Session

# Each command's module here, and the most arguments that it takes. All of those are optional.
COMMANDS = {
    ("worktree", "finish"): ("finish", 1),
    ("check",): ("check", sys.maxsize),
    ("push",): ("push", 1),
    ("status",): ("status", 0),
    ("undo",): ("undo", 0),
}


def run(session: Session, words: list[str]) -> Reply | None:
    """None leaves the command to click."""
    if any(word.startswith("-") for word in words):
        return None
    for command, (name, most) in COMMANDS.items():
        arguments = words[len(command) :]
        if tuple(words[: len(command)]) == command and len(arguments) <= most:
            module = f"{__name__}.{name}"
            __import__(module)
            reply: Reply = sys.modules[module].run(session, *arguments)
            return reply
    return None
