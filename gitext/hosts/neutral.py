"""Speaks gitext's own JSON protocol, for plug-ins that run inside their host and for hosts without an adapter."""

from __future__ import annotations

from gitext.agents.events import Event, EventKind, Response, ToolCall
from gitext.hosts import replies
from gitext.hosts.payload import Payload, make_patch_call, make_read_call, make_search_call, make_shell_call, read_event

KINDS: dict[str, EventKind] = {
    "start": "start",
    "prompt": "prompt",
    "before-tool": "before-tool",
    "after-command": "after-command",
    "stop": "stop",
    # OpenCode V1
    "experimental.chat.system.transform": "start",
    "chat.message": "prompt",
    "tool.execute.before": "before-tool",
    "session.idle": "stop",
    # OpenCode V2
    "context": "start",
    "execute.before": "before-tool",
    "experimental.idle": "stop",
    # Pi
    "session_start": "start",
    "before_agent_start": "prompt",
    "tool_call": "before-tool",
    "agent_before_settle": "stop",
}


def read(host: str, name: str, payload: Payload) -> Event:
    return read_event(host, KINDS.get(name), payload, _read_tool_call).replace(
        session=payload.text("session"),
        subagent=payload.text("subagent"),
        tells_subagents_apart=payload.is_set("tells_subagents_apart"),
        answer=payload.text("answer"),
        completed=payload.text("outcome") == "completed",
        continued=payload.is_set("continued"),
        waiting=payload.is_set("waiting"),
    )


def reply(_name: str, response: Response) -> replies.Reply:
    if response.refusal:
        return {"deny": replies.format_refusal(response)}
    if response.continuation:
        return {"continue": replies.format_text(response.continuation)}
    return {"context": replies.format_text(response.context)} if response.context else None


def has_succeeded(payload: Payload) -> bool:
    return payload.is_zero("status")


def _read_tool_call(payload: Payload) -> ToolCall:
    if paths := payload.texts("paths"):
        return ToolCall(folder=payload.folder(), paths=paths)
    if reads := payload.texts("reads"):
        return make_read_call(reads, payload.folder())
    if payload.is_set("search"):
        return make_search_call(payload.part("search"), payload.folder())
    if patch := payload.text("patch"):
        return make_patch_call(patch, payload.folder())
    return make_shell_call(payload.required("command"), payload.folder(), payload.text("workdir"))
