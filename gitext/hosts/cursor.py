"""Reads and answers Cursor's hooks, and Claude Code's when Cursor is what runs them."""

from __future__ import annotations

import json

from gitext import files
from gitext.agents.events import SHIM_PATH, Event, EventKind, Response, ToolCall
from gitext.hosts import replies
from gitext.hosts.payload import BadInput, Payload, make_read_call, make_search_call, make_shell_call, read_event

KINDS: dict[str, EventKind] = {
    "sessionStart": "start",
    "preToolUse": "before-tool",
    "postToolUse": "after-tool",
    "afterAgentResponse": "answer",
    "stop": "stop",
}
_FROM_CLAUDE_CODE = {"SessionStart": "sessionStart", "PreToolUse": "preToolUse", "Stop": "stop"}


def translate_claude_event(claude_event: str) -> str | None:
    """Returns the event to answer when Cursor runs a hook of Claude Code's, or None if its own hooks will answer."""
    # A hook runs in its own project's root. The hooks of the workspace's other roots do not guard this one.
    own_hooks = files.read_bytes(".cursor/hooks.json") or b""
    return None if SHIM_PATH.encode() in own_hooks else _FROM_CLAUDE_CODE.get(claude_event)


def read(host: str, name: str, payload: Payload) -> Event:
    # Only tool events have a `cwd`, but a project's hooks run in its root.
    event = read_event(host, KINDS.get(name), payload, _read_tool_call)
    return event.replace(
        session=payload.text("conversation_id") or event.session,
        takes_context=event.kind != "before-tool",
        turn=payload.text("generation_id"),
        answer=payload.text("text") or event.answer or None,
        completed=payload.text("status") in ("completed", ""),
        continued=payload.is_set("loop_count") or event.continued,
    )


def reply(_name: str, response: Response) -> replies.Reply:
    if response.refusal:
        reason = replies.format_refusal(response)
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    if response.continuation:
        return {"followup_message": replies.format_text(response.continuation)}
    return {"additional_context": replies.format_text(response.context)} if response.context else None


def reply_for_claude_code(name: str, response: Response) -> replies.Reply:
    """Replies to a hook of Claude Code's that Cursor ran.

    Cursor documents that it takes Claude Code's denial and continuation, but not that it takes its context.
    """
    return reply(name, response) if response.context else replies.make_permission_reply(name, response)


def has_succeeded(payload: Payload) -> bool:
    try:
        return Payload(json.loads(payload.text("tool_output"))).is_zero("exitCode")
    except (ValueError, RecursionError, BadInput):
        return False


def _read_tool_call(payload: Payload) -> ToolCall | None:
    tool, given = payload.required("tool_name"), payload.part("tool_input")
    if tool == "Shell":
        below = given.text("working_directory", "cwd")
        # Cursor repeats the call's folder, which may be relative, as the payload's own.
        return make_shell_call(
            given.required("command"), payload.folder(), "" if below == payload.text("cwd") else below
        )
    if tool == "Read":
        return make_read_call([given.required("file_path", "path", "target_file")], payload.folder())
    if tool == "Grep":
        shows_lines = given.text("output_mode") in ("content", "")
        # Cursor does not tell hooks whether case counts.
        return make_search_call(given, payload.folder(), shows_lines=shows_lines, ignores_case=True)
    if tool in ("Write", "Delete"):
        return ToolCall(folder=payload.folder(), paths=(given.required("file_path", "path", "target_file"),))
    return None
