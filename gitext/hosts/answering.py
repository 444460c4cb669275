"""Answers one event of an agent host, through that host's adapter."""

from __future__ import annotations

import os
import sys

from gitext.agents.events import Event, Response
from gitext.agents.responding import respond
from gitext.git.repository import Repository
from gitext.git.search import Search
from gitext.hosts import log, replies
from gitext.hosts.payload import BadInput, Payload
from gitext.project import Project

_ADAPTERS = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "cursor": "cursor",
    "opencode": "neutral",
    "pi": "neutral",
    "other": "neutral",
}


def answer_or_log(search: Search, host: str, event: str) -> replies.Reply:
    listener = log.Log(f"{host} {event}")
    try:
        try:
            payload = Payload.read(sys.stdin.buffer)
        finally:
            project = Project(Repository.found_by(search), listener)
            listener.path = project.state(log.FILE)
        return _answer(project, host, event, payload)
    except Exception as exception:
        listener.warn(log.described(exception))
        if event == "WorktreeCreate":
            # No path makes the host give up, and it shows the user this.
            print(replies.worded(log.described(exception)), file=sys.stderr, flush=True)
        return None


def _answer(project: Project, host: str, event: str, payload: Payload) -> replies.Reply:
    if host == "claude-code" and payload.is_set("cursor_version"):
        from gitext.hosts import cursor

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
    # Most shell lines are judged without the config.
    if event.call is None or event.call.line is None:
        project.repo.read_ahead()
    return respond(project, event)
