"""Answers one event of an agent host, through that host's adapter."""

from __future__ import annotations

import importlib
import os
import sys

from gitext.agents.events import Event, Response
from gitext.agents.responses import respond
from gitext.git.repository import Repository
from gitext.hosts import copilot, cursor, replies
from gitext.hosts.log import FILE, HookLog, describe_failure
from gitext.hosts.payload import BadInput, Payload
from gitext.project.project import Project

_ADAPTERS = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "cursor": "cursor",
    "copilot": "copilot",
    "opencode": "neutral",
    "pi": "neutral",
    "other": "neutral",
}


def answer_or_log(folder: str, host: str, event: str, *, reports_commands: bool = False) -> replies.Reply:
    """Answers the payload on standard input for the repository at `folder`.

    A failure is logged and gives no reply. It is raised only for the events that do the host's own work.
    """
    listener = HookLog(f"{host} {event}")
    try:
        try:
            payload = Payload.read(sys.stdin.buffer)
        finally:
            project = Project(Repository.discover(folder), listener)
            listener.path = project.state(FILE)
        return _answer(project, host, event, payload, reports_commands)
    except Exception as exception:
        listener.warn(describe_failure(exception))
        if isinstance(exception, ImportError) and listener.path:
            from gitext.setup import unstarted_hooks

            unstarted_hooks.note_failure(project, f"{host} {event}", str(exception))
        if event in ("WorktreeCreate", "WorktreeRemove"):
            # The host gives up, and shows the user this.
            print(replies.format_text(describe_failure(exception)), file=sys.stderr, flush=True)
            raise
        return None


def _answer(project: Project, host: str, event: str, payload: Payload, reports_commands: bool) -> replies.Reply:
    if host == "claude-code" and payload.is_set("cursor_version"):
        own_event = cursor.translate_claude_event(event)
        if own_event is None:
            return None
        return cursor.reply_for_claude_code(event, _respond(project, cursor.read("cursor", own_event, payload)))
    if host == "claude-code" and copilot.is_sender(payload):
        if copilot.has_own_hooks() or event not in copilot.KINDS:
            return None
        host = "copilot"
    if host not in _ADAPTERS:
        raise BadInput("gitext does not know this host.")
    adapter = importlib.import_module(f"gitext.hosts.{_ADAPTERS[host]}")
    happened = adapter.read(host, event, payload)
    if happened.call and happened.call.line and (reports_commands or happened.kind == "after-command"):
        happened = happened.replace(succeeded=adapter.has_succeeded(payload))
    response = _respond(project, happened)
    amended = adapter.amend(project, happened, payload, response) if hasattr(adapter, "amend") else None
    reply: replies.Reply = amended or adapter.reply(event, response)
    return reply


def _respond(project: Project, event: Event) -> Response:
    # Hosts mark the commands that their agent runs, but not their hooks.
    os.environ.setdefault("GITEXT_AGENT", event.host)
    return respond(project, event)
