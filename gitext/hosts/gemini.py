"""Reads the payloads of Gemini CLI's hooks, and writes their replies."""

from __future__ import annotations

import os

from gitext.agents.events import Event, EventKind, Response, ToolCall
from gitext.agents.shell.model import Search
from gitext.git import blanked_settings
from gitext.hosts import replies
from gitext.hosts.payload import Payload, make_read_call, make_shell_call, read_event
from gitext.project.project import Project

KINDS: dict[str, EventKind] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before-tool",
    # Its only kind of notification is a permission prompt.
    "Notification": "permission",
    "AfterTool": "after-tool",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
_FRAMING = ("<untrusted_context", "</untrusted_context", "Background PIDs: ", "Process Group PGID: ")
# What git says when it misses each setting.
_FAILED_LOGINS = {"fatal: unable to fork": "core.sshCommand", "fatal: could not read Username": "credential.helper"}


def read(host: str, name: str, payload: Payload) -> Event:
    event = read_event(host, KINDS.get(name), payload, _read_tool_call)
    return event.replace(takes_context=event.kind != "before-tool", answer=payload.text("prompt_response"))


def reply(name: str, response: Response) -> replies.Reply:
    if response.refusal:
        return {"decision": "deny", "reason": replies.format_refusal(response)}
    return replies.make_common_reply(name, response)


def amend(project: Project, event: Event, payload: Payload, response: Response) -> replies.Reply:
    """Makes up for the git settings that Gemini CLI blanks. The result, if there is one, replaces the usual reply."""
    line = event.call.line if event.call else None
    if response.refusal or not (event.call and line):
        return None
    if event.kind == "before-tool":
        from gitext.setup.blanked_hooks import restore_for_line

        restored = restore_for_line(project, line, event.call.folder)
        changed = {"hookEventName": "BeforeTool", "tool_input": {"command": restored}}
        return {"hookSpecificOutput": changed} if restored else None
    output = payload.part("tool_response").text("llmContent") if payload.is_set("tool_response") else ""
    key = next((key for complaint, key in _FAILED_LOGINS.items() if complaint in output), None)
    if key is None or blanked_settings.ADVICE in output:
        return None
    texts = [response.context, f"{blanked_settings.describe(key)} {blanked_settings.ADVICE}"]
    return reply("AfterTool", response.replace(context="\n\n".join(filter(None, texts))))


def has_succeeded(payload: Payload) -> bool:
    """Reads the lines that Gemini CLI puts after the output. It names the status only if that is not 0."""
    result = payload.part("tool_response")
    lines = [line for line in result.text("llmContent").split("\n") if not line.startswith(_FRAMING)]
    # The text for a command that was cancelled or is in the background starts otherwise.
    has_ended = bool(lines) and lines[0].startswith("Output: ")
    return has_ended and not result.is_set("error") and not lines[-1].startswith(("Exit Code: ", "Signal: "))


def _read_tool_call(payload: Payload) -> ToolCall | None:
    tool, given = payload.required("tool_name"), payload.part("tool_input")
    if tool == "run_shell_command":
        return make_shell_call(given.required("command"), payload.folder(), given.text("dir_path"))
    if tool in ("write_file", "replace"):
        path = given.required("file_path")
        # The result of `replace` quotes the lines around the change.
        quoted = [path] if tool == "replace" else []
        return make_read_call(quoted, payload.folder()).replace(paths=(path,))
    if tool == "read_file":
        return make_read_call([given.required("file_path")], payload.folder())
    if tool == "read_many_files":
        return _read_many_files(given, payload.folder())
    if tool == "grep_search":
        search = Search(
            patterns=() if given.is_set("names_only") else (given.required("pattern"),),
            syntax="fixed" if given.is_set("fixed_strings") else "perl",
            ignores_case=not given.is_set("case_sensitive"),
            globs=tuple(filter(None, [given.text("include_pattern")])),
            sees_ignored=given.is_set("no_ignore"),
        )
        return make_read_call([given.text("dir_path") or "."], payload.folder(), search)
    return None


def _read_many_files(given: Payload, folder: str) -> ToolCall:
    """Reads a call that names files, or globs that count from the folder."""
    named = [path for path in given.texts("include") if os.path.isfile(os.path.join(folder, path))]
    globs = [glob for glob in given.texts("include") if glob not in named]
    filtering = given.part("file_filtering_options") if given.is_set("file_filtering_options") else Payload({})
    search = Search(
        globs=(*globs, *(f"!{glob}" for glob in given.texts("exclude"))),
        sees_ignored=filtering.is_off("respect_git_ignore"),
    )
    searched = make_read_call(["."] if globs else [], folder, search).reads
    return ToolCall(folder=folder, reads=(*make_read_call(named, folder).reads, *searched))
