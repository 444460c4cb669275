"""Registers gitext's hooks among the user's own in the text of a host's settings file."""

from __future__ import annotations

import json
from typing import Any

from gitext.agents.events import SHIM_PATH
from gitext.agents.host_registrations import Hook, Host
from gitext.setup import shims
from gitext.setup.agent_files import json_edits
from gitext.setup.agent_files.layout import LOCAL_EVENTS, LOCAL_SETTINGS


class Unreadable(Exception):
    """A file cannot be edited. The message says what is wrong with its text."""


def render_command(host: str, event: str) -> str:
    """Returns the shell command by which a host's hook finds and runs gitext's shim."""
    # Claude Code runs hooks wherever the agent has gone, which may be a submodule. The others stay where they began.
    start = "$CLAUDE_PROJECT_DIR" if host == "claude-code" else "."
    lines = shims.read_sh("find-agent.sh").replace("@START@", start).splitlines()
    steps = [line for line in lines if not line.startswith("#")]
    if event in LOCAL_EVENTS:
        steps.append(f'echo "gitext is gone. Take its hooks out of {LOCAL_SETTINGS}." >&2')
    script = "; ".join(steps)
    if host == "cursor":
        # Cursor strips comments from its file even inside strings, so a /* here would eat all up to someone's */.
        script = script.replace("/*", '/""*')
    status = 1 if event == "WorktreeRemove" else 0
    return f"sh -c '{script}; exit {status}' gitext {host} {event}"


def register(text: str, host: Host, hooks: tuple[Hook, ...]) -> str:
    """Returns the text with exactly these hooks of gitext's in it, or "" if nothing else is left of the file."""
    if not hooks and SHIM_PATH not in text:
        return text
    is_flat = host.name in ("cursor", "copilot")
    missing = {hook.event: _make_entry(host, hook, is_flat) for hook in hooks}
    edited = text if text.strip("\ufeff \t\r\n") else "{}\n"

    for event, entries in parse(edited).get("hooks", {}).items():
        # Gemini CLI keeps switches among the events.
        if not isinstance(entries, list):
            if event in missing:
                raise Unreadable(f"hooks.{event} is not a list")
            continue
        # An entry that is right keeps its place, by which Codex remembers that it is trusted.
        kept = entries.index(missing.pop(event)) if event in missing and missing[event] in entries else None
        for index in reversed(range(len(entries))):
            if index != kept:
                edited = _remove_own_handlers(edited, ("hooks", event, index), entries[index], host)
        if entries and event not in missing and not parse(edited)["hooks"][event]:
            edited = json_edits.remove(edited, ("hooks", event))

    if missing and is_flat and "version" not in parse(edited):
        edited = json_edits.append(edited, (), 1, "version")
    for event, entry in missing.items():
        edited = _add_entry(edited, event, entry)
    if not parse(edited).get("hooks", True):
        edited = json_edits.remove(edited, ("hooks",))
    return "" if parse(edited) in ({}, {"version": 1}) else edited


def _make_entry(host: Host, hook: Hook, is_flat: bool) -> dict[str, object]:
    command = render_command(host.name, hook.event) + (" commands" if hook.reports_commands else "")
    handler = {"command": command, "timeout": hook.timeout * host.ticks_per_second}
    matcher = {"matcher": hook.matcher} if hook.matcher else {}
    if host.name == "copilot":
        return {"type": "command", **matcher, **handler}
    if is_flat:
        # Past its limit Cursor skips a stop hook, and gitext would not hear that the turn's messages were taken in.
        return {**matcher, **handler, **({"loop_limit": None} if hook.event == "stop" else {})}
    return {**matcher, "hooks": [{"type": "command", **handler}]}


def _add_entry(text: str, event: str, entry: object) -> str:
    settings = parse(text)
    if "hooks" not in settings:
        return json_edits.append(text, (), {event: [entry]}, "hooks")
    if event not in settings["hooks"]:
        return json_edits.append(text, ("hooks",), [entry], event)
    return json_edits.append(text, ("hooks", event), entry)


def _remove_own_handlers(text: str, path: json_edits.Path, entry: object, host: Host) -> str:
    """Removes gitext's handlers from an entry. The entry stays if someone has put a handler of their own in it."""
    handlers = entry.get("hooks") if isinstance(entry, dict) else None
    if not isinstance(handlers, list):
        handlers = [entry]
    ours = [index for index, handler in enumerate(handlers) if _is_ours(handler, host)]
    if ours and len(ours) == len(handlers):
        return json_edits.remove(text, path)
    for index in reversed(ours):
        text = json_edits.remove(text, (*path, "hooks", index))
    return text


def _is_ours(handler: object, host: Host) -> bool:
    line = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(line, str) and SHIM_PATH in line and f"' gitext {host.name} " in line


def parse(text: str) -> dict[str, Any]:
    try:
        settings = json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_refuse_repeated_keys)
    except json.JSONDecodeError as error:
        problem = f"it is not plain JSON at line {error.lineno} (comments and trailing commas are not)"
        raise Unreadable(problem) from None
    except (RecursionError, ValueError):
        raise Unreadable("it holds a value that is too large or too deep") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise Unreadable('it must be a JSON object, and so must its "hooks"')
    return settings


def _refuse_repeated_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        # Other repeats do no harm, and people repeat "//" for comments.
        if key in members and (key in ("hooks", "mcp", "mcpServers") or isinstance(value, list)):
            raise Unreadable(f"it has the key {json.dumps(key)} twice")
        members[key] = value
    return members
