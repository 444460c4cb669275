"""Renders the project's subagents, which are written in Claude Code's format, for each host."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from gitext.project.project import Project
from gitext.setup.agent_files import sources, subagent_tools
from gitext.setup.agent_files.draft import Draft
from gitext.setup.agent_files.layout import LAYOUTS
from gitext.setup.agent_files.subagent_tools import ToolLimit
from gitext.value import Value

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")
_TYPED = re.compile(r"true|false|-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,14})?")
_TOOL_KEYS = ("tools", "disallowedTools")
_READING_TOOLS = ("Read", "Grep", "Glob")
_ALL_TOOLS = "*"


class Subagent(Value):
    """`fields` are the source's own keys, and `host_fields` those under a host's name."""

    name: str
    description: str
    prompt: str
    limit: ToolLimit | None
    fields: dict[str, Any]
    host_fields: dict[str, dict[str, Any]]

    @property
    def is_guarded(self) -> bool:
        """Tells whether something other than a list of tools restricts it, which only Claude Code understands."""
        return "hooks" in self.fields or self.fields.get("permissionMode") in ("plan", "dontAsk")


def read_subagents(project: Project, draft: Draft) -> list[Subagent]:
    found: dict[str, Subagent] = {}
    for document in sources.read_documents(project, draft, sources.SUBAGENTS):
        subagent = _make_subagent(document)
        if _spell_name(subagent) in found:
            raise sources.invalid_source(document.path, f"Another subagent is named {subagent.name} too.")
        found[_spell_name(subagent)] = subagent
    return list(found.values())


def render_files(draft: Draft, host: str, subagents: list[Subagent]) -> dict[str, str]:
    """Returns the text of the host's subagent files, by path."""
    place = LAYOUTS[host].subagents
    if place is None:
        if subagents:
            draft.notes.append(f"{host} has no subagents, so it gets none of {sources.SUBAGENTS}.")
        return {}
    texts = {place.replace("*", subagent.name): _render_subagent(draft, host, subagent) for subagent in subagents}
    return {path: text for path, text in texts.items() if text}


def _make_subagent(document: sources.SourceDocument) -> Subagent:
    fields = dict(document.front)
    host_fields = {host: fields.pop(host) for host in LAYOUTS if host in fields}
    for host, block in host_fields.items():
        if not isinstance(block, dict) or None in block.values() or "name" in block:
            raise sources.invalid_source(document.path, f"`{host}` must hold keys with values, other than `name`.")
        if host == "codex" and _holds_null(block):
            raise sources.invalid_source(document.path, "`codex` becomes TOML, so no value in it can be left empty.")
    for key, value in fields.items():
        # A limit under a misspelt key would hold nowhere.
        is_limit = "tool" in key.lower() or key == "readonly" or (isinstance(value, dict) and "tools" in value)
        if is_limit and key not in _TOOL_KEYS:
            raise sources.invalid_source(document.path, f"Use `tools` or `disallowedTools` in place of `{key}`.")

    name = document.require_text("name") if "name" in fields else os.path.basename(document.path).removesuffix(".md")
    if not _NAME.fullmatch(name):
        raise sources.invalid_source(document.path, "Its name must be lower-case letters, digits and hyphens.")
    allowed = document.read_list("tools")
    limit = ToolLimit(
        allowed=None if allowed == (_ALL_TOOLS,) else allowed, denied=document.read_list("disallowedTools") or ()
    )
    return Subagent(
        name=name,
        description=document.require_text("description"),
        prompt=document.body,
        limit=limit if limit.allowed is not None or limit.denied else None,
        fields={key: value for key, value in fields.items() if key not in ("name", "description")},
        host_fields=host_fields,
    )


def _holds_null(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_null, value.values()))
    return any(map(_holds_null, value)) if isinstance(value, list) else value is None


def _render_subagent(draft: Draft, host: str, subagent: Subagent) -> str:
    """Returns the file's text, or "" if the host would give the subagent more than its source does."""
    front: dict[str, Any] = {"name": subagent.name, "description": subagent.description}
    own = _restore_types(subagent.host_fields.get(host, {}))
    if host == "claude-code":
        return sources.render_document(front | _restore_types(subagent.fields) | own, subagent.prompt)

    limit = {} if "tools" in own else _render_limit(draft, host, subagent)
    if limit is None:
        draft.note_of(
            f"{host} cannot limit these subagents, so they are left out ({_advise_lifting(host)})", subagent.name
        )
        return ""
    if own.get("tools") == _ALL_TOOLS:
        del own["tools"]
    for key, value in subagent.fields.items():
        if key not in (*_TOOL_KEYS, *own, "color") and value != "inherit":
            draft.note_of(f"These keys of subagents are claude-code's, so {host} does not get them", key)

    front |= limit
    if host == "gemini":
        front["name"] = _spell_name(subagent)
    if host == "opencode":
        front["mode"] = "subagent"
        if limit and isinstance(own.get("permission"), dict):
            own["permission"] = limit["permission"] | own["permission"]
    if host == "codex":
        import tomlkit

        return tomlkit.dumps(front | {"developer_instructions": subagent.prompt} | own)
    return sources.render_document(front | own, subagent.prompt)


def _render_limit(draft: Draft, host: str, subagent: Subagent) -> dict[str, Any] | None:
    """Returns the host's keys for the subagent's limit, or None if it has none that would hold."""
    limit = subagent.limit
    if limit is None and not subagent.is_guarded:
        return {}
    if host == "cursor":
        # Leaving it out would not do: Cursor falls back on Claude Code's copy, whose limit it may not keep.
        draft.note_of(
            f"cursor has no list of tools, so it makes these subagents read-only ({_advise_lifting(host)})",
            subagent.name,
        )
        return {"readonly": True}
    if not subagent_tools.has_tool_lists(host):
        return None
    limit = limit or ToolLimit(allowed=None, denied=())
    if subagent.is_guarded:
        # Copilot CLI would also fall back on Claude Code's copy if this one were left out.
        remark = (
            f"{host} has no `hooks` or `permissionMode`, so these subagents may only read ({_advise_lifting(host)})"
        )
        draft.note_of(remark, subagent.name)
        reading = (tool for tool in _READING_TOOLS if limit.allowed is None or tool in limit.allowed)
        limit = limit.replace(allowed=tuple(reading))
    tools = subagent_tools.translate(host, limit)
    for tool in tools.lost:
        draft.note_of(f"{host} has nothing to match these tools, so its subagents go without", tool)
    if host == "opencode":
        return {"permission": subagent_tools.render_opencode_permission(tools.granted)}
    return {"tools": list(tools.granted)}


def _advise_lifting(host: str) -> str:
    return f'`{host}: {{tools: "{_ALL_TOOLS}"}}` in a source lifts its limit there'


def _spell_name(subagent: Subagent) -> str:
    """Returns the name as Gemini CLI allows it."""
    return subagent.name.replace(".", "-")


def _restore_types(value: Any) -> Any:
    """Turns text that spells a number or a truth value into one, as the hosts' schemas require."""
    if isinstance(value, dict):
        return {key: item if key in ("env", "headers", "args") else _restore_types(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_restore_types(item) for item in value]
    return json.loads(value) if isinstance(value, str) and _TYPED.fullmatch(value) else value
