"""Runs one hook of an agent host: the shim calls `main` with the host's name and its name for the event."""

from __future__ import annotations

import json
import os
import sys

from gitext.agents.events import Event, Response
from gitext.agents.responding import respond
from gitext.git.repository import Repository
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


def main(host: str = "", event: str = "", *_more: str) -> None:
    """Always exits 0, as hosts read other statuses as a denial, or at a stop as an order to go on."""
    try:
        # Nothing but the reply may reach the host's end of standard output, whatever a setup command prints.
        with open(os.dup(1), "wb") as output:
            os.dup2(2, 1)
            if reply := _answer_or_log(host, event):
                output.write(os.fsencode(reply if isinstance(reply, str) else json.dumps(reply)) + b"\n")
    finally:
        os._exit(0)


def _answer_or_log(host: str, event: str) -> replies.Reply:
    listener = log.Log(f"{host} {event}")
    try:
        try:
            payload = Payload.read(sys.stdin.buffer)
        finally:
            project = Project(Repository.discover(_home(host)), listener)
            listener.path = project.state(log.FILE)
        return _answer(project, host, event, payload)
    except Exception as exception:
        listener.warn(log.described(exception))
        if event == "WorktreeCreate":
            # No path makes the host give up, and it shows the user this.
            print(replies.worded(log.described(exception)), file=sys.stderr, flush=True)
        return None


def _home(host: str) -> str:
    """Where the hook was registered. Claude Code runs its hooks wherever the agent has gone since."""
    began = os.environ.get("CLAUDE_PROJECT_DIR", "") if host == "claude-code" else ""
    return began if os.path.isdir(began) else os.curdir


def _answer(project: Project, host: str, event: str, payload: Payload) -> replies.Reply:
    if host == "claude-code" and payload.is_set("cursor_version"):
        from gitext.hosts import cursor

        own_event = cursor.in_place_of(event, payload)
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
