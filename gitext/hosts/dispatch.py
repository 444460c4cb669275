"""Answers one event of an agent host, through that host's adapter."""

from __future__ import annotations

import importlib
import os
import sys

from gitext.agents.events import Event, Response
from gitext.agents.responses import respond
from gitext.git.repository import Repository
from gitext.hosts import cursor, replies
from gitext.hosts.log import FILE, HookLog, describe_failure
from gitext.hosts.payload import BadInput, Payload
from gitext.project.project import Project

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
    """Answers the payload on standard input for the repository at `folder`. A failure is logged and gives no reply."""
    listener = HookLog(f"{host} {event}")
    try:
        try:
            payload = Payload.read(sys.stdin.buffer)
        finally:
            project = Project(Repository.discover(folder), listener)
            listener.path = project.state(FILE)
        return _answer(project, host, event, payload)
    except Exception as exception:
        listener.warn(describe_failure(exception))
        if event == "WorktreeCreate":
            # No path makes the host give up, and it shows the user this.
            print(replies.format_text(describe_failure(exception)), file=sys.stderr, flush=True)
        return None


def _answer(project: Project, host: str, event: str, payload: Payload) -> replies.Reply:
    if host == "claude-code" and payload.is_set("cursor_version"):
        own_event = cursor.translate_claude_event(event)
        if own_event is None:
            return None
        return cursor.reply_for_claude_code(event, _respond(project, cursor.read("cursor", own_event, payload)))
    if host not in _ADAPTERS:
        raise BadInput("gitext does not know this host.")
    adapter = importlib.import_module(f"gitext.hosts.{_ADAPTERS[host]}")
    reply: replies.Reply = adapter.reply(event, _respond(project, adapter.read(host, event, payload)))
    return reply


def _respond(project: Project, event: Event) -> Response:
    # Hosts mark the commands that their agent runs, but not their hooks.
    os.environ.setdefault("GITEXT_AGENT", event.host)
    return respond(project, event)
