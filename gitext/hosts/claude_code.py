"""Reads the payloads of Claude Code's hooks, and writes their replies."""

from __future__ import annotations

import os

from gitext.agents.events import Event, EventKind, Replacement, Response, ToolCall
from gitext.hosts import replies
from gitext.hosts.payload import Payload, make_read_call, make_search_call, make_shell_call, read_event

KINDS: dict[str, EventKind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before-tool",
    "PostToolUse": "after-command",
    "Notification": "permission",
    "Stop": "stop",
    "SessionEnd": "end",
    "WorktreeCreate": "add-worktree",
    "WorktreeRemove": "remove-worktree",
}


def read(host: str, name: str, payload: Payload) -> Event:
    event = read_event(host, KINDS.get(name), payload, _read_tool_call)
    field = {"add-worktree": "name", "remove-worktree": "worktree_path"}.get(event.kind)
    return event.replace(
        tells_subagents_apart=True,
        waiting=payload.is_set("background_tasks") or payload.is_set("session_crons"),
        worktree=payload.required(field) if field else "",
    )


def reply(name: str, response: Response) -> replies.Reply:
    return response.worktree or replies.make_permission_reply(name, response)


def has_succeeded(payload: Payload) -> bool:
    """A command that fails has another event. This one also comes for one that is still running or was cut short."""
    result = payload.part("tool_response")
    # It has an interpretation for a status that it takes for no error, such as grep's 1.
    doubts = ("interrupted", "backgroundTaskId", "returnCodeInterpretation")
    return not (any(map(result.is_set, doubts)) or payload.part("tool_input").is_set("run_in_background"))


def _read_tool_call(payload: Payload) -> ToolCall | None:
    tool, given = payload.required("tool_name"), payload.part("tool_input")
    if tool in ("Bash", "Monitor"):
        return make_shell_call(given.text("command"), payload.folder())
    if tool == "Read":
        return make_read_call([given.required("file_path")], payload.folder())
    if tool == "Grep":
        return make_search_call(given, payload.folder(), shows_lines=given.text("output_mode") == "content")
    if tool in ("Write", "Edit", "MultiEdit", "NotebookEdit"):
        path = given.required("file_path", "notebook_path")
        old, new = given.text("old_string"), given.text("new_string", "content")
        replacement = Replacement(path=os.path.join(payload.folder(), path), old=old, new=new)
        return ToolCall(folder=payload.folder(), paths=(path,), replacements=(replacement,) if old or new else ())
    return None
