"""Reads and answers GitHub Copilot CLI's hooks, and Claude Code's when Copilot is what runs them.

Copilot gives its tools Claude Code's names, but keeps its own names for their arguments.
"""

from __future__ import annotations

import os

from gitext import files
from gitext.agents.events import SHIM_PATH, Event, EventKind, Replacement, Response, ToolCall
from gitext.hosts import replies, transcripts
from gitext.hosts.payload import Payload, make_patch_call, make_read_call, make_search_call, make_shell_call, read_event

KINDS: dict[str, EventKind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before-tool",
    "PostToolUse": "after-command",
    "Stop": "stop",
}


def is_sender(payload: Payload) -> bool:
    """Tells Copilot's payloads from Claude Code's. The variable alone could be inherited from an outer Copilot."""
    return payload.is_set("timestamp") and "COPILOT_CLI" in os.environ


def has_own_hooks() -> bool:
    # A hook runs in its project's root.
    return SHIM_PATH.encode() in (files.read_bytes(".github/hooks/gitext.json") or b"")


def read(host: str, name: str, payload: Payload) -> Event:
    event = read_event(host, KINDS.get(name), payload, _read_tool_call)
    return event.replace(answer=_read_answer(payload) if event.kind == "stop" else None)


def reply(_name: str, response: Response) -> replies.Reply:
    if response.refusal:
        return {"permissionDecision": "deny", "permissionDecisionReason": replies.format_refusal(response)}
    if response.continuation:
        return {"decision": "block", "reason": replies.format_text(response.continuation)}
    return {"additionalContext": replies.format_text(response.context)} if response.context else None


def has_succeeded(payload: Payload) -> bool:
    """The result's type is "success" whatever the status, which only the last line of its text has."""
    return payload.part("tool_result").text("text_result_for_llm").rstrip().endswith(" with exit code 0>")


def _read_tool_call(payload: Payload) -> ToolCall | None:
    tool = payload.required("tool_name")
    if tool == "Bash":
        return make_shell_call(payload.part("tool_input").required("command"), payload.folder())
    if tool == "Read":
        return make_read_call([payload.part("tool_input").required("path", "file_path")], payload.folder())
    if tool == "Grep":
        given = payload.part("tool_input")
        return make_search_call(given, payload.folder(), shows_lines=given.text("output_mode") == "content")
    if tool not in ("Write", "Edit"):
        return None
    # `apply_patch` takes the bare patch.
    if patch := payload.text("tool_input") or payload.part("tool_input").text("input", "patch"):
        return make_patch_call(patch, payload.folder())
    given = payload.part("tool_input")
    # `str_replace_editor` also reads.
    if given.text("command") == "view":
        return make_read_call([given.required("path")], payload.folder())
    path, old, new = given.required("path", "file_path"), given.text("old_str"), given.text("new_str", "file_text")
    replacement = Replacement(path=os.path.join(payload.folder(), path), old=old, new=new)
    is_known = old or given.is_set("file_text")
    return ToolCall(folder=payload.folder(), paths=(path,), replacements=(replacement,) if is_known else ())


def _read_answer(payload: Payload) -> str:
    entries = transcripts.read_backwards(payload.text("transcript_path"), "assistant.message")
    last = next((entry for entry in entries if entry.text("type") == "assistant.message"), None)
    return last.part("data").text("content") if last else ""
