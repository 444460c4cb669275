"""Reads the payloads of Gemini CLI's hooks, and writes their replies."""

from __future__ import annotations

from gitext.agents.events import Event, EventKind, Response, ToolCall
from gitext.hosts import replies
from gitext.hosts.payload import Payload, find_kind, make_shell_call

KINDS: dict[str, EventKind] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before-tool",
    "AfterTool": "after-tool",
    "AfterAgent": "stop",
}


def read(host: str, name: str, payload: Payload) -> Event:
    kind = find_kind(name, KINDS)
    return Event(
        kind=kind,
        host=host,
        session=payload.text("session_id"),
        folder=payload.folder(),
        call=_read_tool_call(payload) if kind in ("before-tool", "after-tool") else None,
        takes_context=kind != "before-tool",
        answer=payload.text("prompt_response"),
        continued=payload.is_set("stop_hook_active"),
    )


def reply(name: str, response: Response) -> replies.Reply:
    if response.refusal:
        return {"decision": "deny", "reason": replies.format_refusal(response)}
    return replies.make_common_reply(name, response)


def _read_tool_call(payload: Payload) -> ToolCall | None:
    tool, given = payload.required("tool_name"), payload.part("tool_input")
    if tool == "run_shell_command":
        return make_shell_call(given.required("command"), payload.folder(), given.text("dir_path"))
    if tool in ("write_file", "replace"):
        return ToolCall(folder=payload.folder(), paths=(given.required("file_path"),))
    return None
