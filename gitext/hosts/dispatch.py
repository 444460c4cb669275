"""Keeps what went wrong in a host's hook, which must not fail and has nobody to tell.

Answers one event of an agent host, through that host's adapter.
"""

from __future__ import annotations

import os
import sys

from gitext.agents.events import Event, Response
from gitext.agents.responses import respond
from gitext.errors import GitextError
from gitext.git.repository import Repository
from gitext.hosts import cursor, replies
from gitext.hosts.payload import BadInput, Payload
from gitext.project.project import Listener, Project
from gitext.text import printable, utc_time

FILE = "agent-hooks.log"
MAX_BYTES = 1 << 20
_LONGEST_ENTRY = 8000


class Log(Listener):
    """Until it has a `path`, or if that cannot be written, it writes to standard error."""

    def __init__(self, hook: str) -> None:
        self._hook = hook
        self.path: str | None = None

    def warn(self, text: str) -> None:
        now = utc_time()
        entry = printable(f"{now} {self._hook}: {text[-_LONGEST_ENTRY:]}\n").encode()
        if not (self.path and _append(self.path, entry)):
            os.write(2, entry)


def described(exception: BaseException) -> str:
    if isinstance(exception, GitextError):
        return " ".join(filter(None, [exception.message, *exception.details, exception.remediation]))
    import traceback

    return "".join(traceback.format_exception(exception)).rstrip()


def _append(path: str, entry: bytes) -> bool:
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if os.path.exists(path) and os.path.getsize(path) > MAX_BYTES:
            os.replace(path, f"{path}.1")
        with open(path, "ab") as file:
            file.write(entry)
    except OSError:
        return False
    return True


_ADAPTERS = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "cursor": "cursor",
    "opencode": "neutral",
    "pi": "neutral",
    "other": "neutral",
}


def answer_or_log(folder: str, host: str, event: str) -> replies.Reply:
    listener = Log(f"{host} {event}")
    try:
        try:
            payload = Payload.read(sys.stdin.buffer)
        finally:
            project = Project(Repository.discover(folder), listener)
            listener.path = project.state(FILE)
        return _answer(project, host, event, payload)
    except Exception as exception:
        listener.warn(described(exception))
        if event == "WorktreeCreate":
            # No path makes the host give up, and it shows the user this.
            print(replies.worded(described(exception)), file=sys.stderr, flush=True)
        return None


def _answer(project: Project, host: str, event: str, payload: Payload) -> replies.Reply:
    if host == "claude-code" and payload.is_set("cursor_version"):
        own_event = cursor.in_place_of(event)
        if own_event is None:
            return None
        return cursor.reply_for_claude_code(event, _respond(project, cursor.read("cursor", own_event, payload)))
    if host not in _ADAPTERS:
        raise BadInput("gitext does not know this host.")
    module = f"gitext.hosts.{_ADAPTERS[host]}"
    __import__(module)
    adapter = sys.modules[module]
    reply: replies.Reply = adapter.reply(event, _respond(project, adapter.read(host, event, payload)))
    return reply


def _respond(project: Project, event: Event) -> Response:
    # Hosts mark the commands that their agent runs, but not their hooks.
    os.environ.setdefault("GITEXT_AGENT", event.host)
    return respond(project, event)
