"""Reads the payloads of Codex's hooks.

Codex rejects a reply with any key that it does not know, and then runs the call.
"""

from __future__ import annotations

from gitext.agents.events import Event, EventKind, ToolCall
from gitext.hosts import replies
from gitext.hosts.payload import Payload, find_kind, make_shell_call, patch_call

KINDS: dict[str, EventKind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before-tool",
    "Stop": "stop",
}

reply = replies.make_permission_reply


def read(host: str, name: str, payload: Payload) -> Event:
    kind = find_kind(name, KINDS)
    return Event(
        kind=kind,
        host=host,
        session=payload.text("session_id"),
        folder=payload.folder(),
        subagent=payload.text("agent_id"),
        tells_subagents_apart=True,
        call=_read_tool_call(payload) if kind == "before-tool" else None,
        answer=payload.text("last_assistant_message"),
        continued=payload.is_set("stop_hook_active"),
    )


def _read_tool_call(payload: Payload) -> ToolCall | None:
    tool = payload.required("tool_name")
    if tool not in ("Bash", "apply_patch") or payload.is_set("tool_target_is_remote"):
        return None
    text = payload.part("tool_input").required("command")
    return make_shell_call(text, payload.folder()) if tool == "Bash" else patch_call(text, payload.folder())
