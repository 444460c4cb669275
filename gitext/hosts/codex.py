"""Reads the payloads of Codex's hooks.

Codex rejects a reply with any key that it does not know, and then runs the call.
"""

from __future__ import annotations

import time

from gitext.agents.events import Event, EventKind, Response, ToolCall
from gitext.agents.tool_gate import judge_command
from gitext.git import worktrees
from gitext.hosts import replies, transcripts
from gitext.hosts.codex_workdir import find_workdir
from gitext.hosts.payload import BadInput, Payload, make_patch_call, make_shell_call, read_event
from gitext.project.project import Project

KINDS: dict[str, EventKind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before-tool",
    "PostToolUse": "after-command",
    "PermissionRequest": "permission",
    "Stop": "stop",
    "Interrupt": "interrupt",
    "SessionEnd": "end",
}
# Another task of Codex's writes the transcript.
_TRANSCRIPT_SECONDS = 0.5
_POLL_SECONDS = 0.02

reply = replies.make_permission_reply


def read(host: str, name: str, payload: Payload) -> Event:
    return read_event(host, KINDS.get(name), payload, _read_tool_call).replace(tells_subagents_apart=True)


def amend(project: Project, event: Event, payload: Payload, response: Response) -> replies.Reply:
    """Denies a line whose `workdir` is unknown if it could not run in the main checkout, which that may be."""
    if event.kind != "before-tool" or not (event.call and event.call.line) or find_workdir(payload) is not None:
        return None
    main = worktrees.main_root(project.repo) or event.folder
    if refusal := response.refusal or judge_command(project, event.call.line, main).refusal:
        advice = (
            "Codex does not tell hooks this call's workdir. If it is meant for a worktree, start it with: cd PATH &&"
        )
        return reply("PreToolUse", Response(refusal=refusal.replace(remediation=f"{refusal.remediation}\n{advice}")))
    return None


def has_succeeded(payload: Payload) -> bool:
    """Looks the status up in the transcript, as the payload has only the output."""
    call_id = payload.required("tool_use_id")
    deadline = time.monotonic() + _TRANSCRIPT_SECONDS
    while time.monotonic() < deadline:
        for entry in transcripts.read_backwards(payload.text("transcript_path"), call_id):
            news = entry.part("payload") if entry.text("type") == "event_msg" else Payload({})
            if news.text("type") == "item_completed" and news.part("item").text("id") == call_id:
                return news.part("item").is_zero("exit_code")
        if not payload.text("transcript_path"):
            break
        time.sleep(_POLL_SECONDS)
    raise BadInput("No transcript of Codex's tells how the command ended, so it fired no trigger.")


def _read_tool_call(payload: Payload) -> ToolCall | None:
    tool = payload.required("tool_name")
    if tool not in ("Bash", "apply_patch") or payload.is_set("tool_target_is_remote"):
        return None
    text = payload.part("tool_input").required("command")
    if tool == "apply_patch":
        return make_patch_call(text, payload.folder())
    return make_shell_call(text, payload.folder(), find_workdir(payload) or "")
