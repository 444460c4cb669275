"""Keeps the project's MCP servers among the hand-written ones in the hosts' settings files.

JSON has no place for a seal, so a committed record holds a hash of each entry that gitext wrote.
"""

from __future__ import annotations

import hashlib
import json
from functools import partial
from typing import Any

from gitext.setup.agent_files import json_edits, mcp_formats, settings
from gitext.setup.agent_files.draft import Draft
from gitext.setup.agent_files.layout import LAYOUTS, SERVER_RECORD
from gitext.setup.agent_files.mcp_servers import SOURCE, McpServer
from gitext.setup.agent_files.settings import Unreadable

_KEYS = {"codex": "mcp_servers", "opencode": "mcp"}
# OpenCode adds this line to a file that lacks it.
_NEW_OPENCODE_FILE = '{\n  "$schema": "https://opencode.ai/config.json"\n}\n'

Entries = dict[str, Any]


def edit_servers(draft: Draft, hosts: tuple[str, ...], servers: dict[str, McpServer], *, is_resumed: bool) -> None:
    """Drafts every host's entries. `is_resumed` says that a killed sync may have left some unrecorded."""
    record: dict[str, dict[str, str]] = {}

    def load(text: str) -> str:
        stored = settings.parse(text) if text else {}
        if not all(isinstance(hashes, dict) for hashes in stored.values()):
            raise Unreadable("it is not as gitext wrote it")
        record.update(stored)
        return text

    (draft.edit if servers else draft.tidy)(SERVER_RECORD, load)
    before = json.dumps(record, sort_keys=True)
    for host, layout in LAYOUTS.items():
        if layout.servers is None or draft.resolve(layout.servers) == draft.resolve(SOURCE):
            continue
        wanted = _render_entries(draft, host, servers) if host in hosts else {}
        hashes = record.setdefault(host, {})
        if wanted or hashes:
            change = partial(_reconcile, draft=draft, host=host, wanted=wanted, hashes=hashes, is_resumed=is_resumed)
            # The record must let go of a file that has gone, which tidy passes over.
            (draft.edit if wanted or draft.is_vacant(layout.servers) else draft.tidy)(layout.servers, change)

    kept = {host: hashes for host, hashes in record.items() if hashes}
    if json.dumps(kept, sort_keys=True) != before:
        draft.edit(SERVER_RECORD, lambda _: json.dumps(kept, indent=2, sort_keys=True) + "\n" if kept else "")


def _render_entries(draft: Draft, host: str, servers: dict[str, McpServer]) -> Entries:
    entries = {}
    for name, server in servers.items():
        try:
            entries[name] = mcp_formats.render_server(host, server)
        except mcp_formats.Inexpressible as error:
            draft.note_of(f"{host} {error}, so these servers are left out", name)
    return entries


def _reconcile(text: str, *, draft: Draft, host: str, wanted: Entries, hashes: dict[str, str], is_resumed: bool) -> str:
    """Returns the text with the wanted entries, and updates `hashes` to match."""
    path = str(LAYOUTS[host].servers)
    present = _read_entries(text, host)
    for name in sorted({*wanted, *hashes}):
        old, new = present.get(name), wanted.get(name)
        if old is not None and name not in hashes and not (is_resumed and old == new):
            if old != new:
                draft.notes.append(f"{path} has its own server {name}, which stands in for that of {SOURCE}.")
            continue
        if old is not None and old != new:
            without = _remove_entry(text, host, name, old) if hashes[name] == _hash(old) else None
            if without is None:
                draft.note_edit(f"the server {name} in {path}", has_source=new is not None)
                continue
            text = without
        if new is None:
            del hashes[name]
            continue
        text = text if old == new else _add_entry(text, host, name, new)
        hashes[name] = _hash(new)
    return text


def _hash(entry: object) -> str:
    return hashlib.sha256(json.dumps(entry, sort_keys=True, default=str).encode()).hexdigest()[:12]


def _read_entries(text: str, host: str) -> Entries:
    key = _KEYS.get(host, "mcpServers")
    if host == "codex":
        import tomllib

        try:
            document = tomllib.loads(text.removeprefix("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise Unreadable(f"it is not TOML that a [{key}.NAME] table can be added to ({error})") from None
    else:
        document = settings.parse(text) if text.strip("\ufeff \t\r\n") else {}
    entries = document.get(key, {})
    if not isinstance(entries, dict):
        raise Unreadable(f"its {key} must hold servers by name")
    return entries


def _add_entry(text: str, host: str, name: str, entry: Entries) -> str:
    if host == "codex":
        newline = _find_newline(text)
        gap = "" if not text else newline if text.endswith("\n") else newline * 2
        text += gap + _render_table(name, entry, newline)
        _read_entries(text, host)
        return text
    key = _KEYS.get(host, "mcpServers")
    if not text.strip("\ufeff \t\r\n"):
        text = _NEW_OPENCODE_FILE if host == "opencode" else "{}\n"
    if key in settings.parse(text):
        return json_edits.append(text, (key,), entry, name)
    return json_edits.append(text, (), {name: entry}, key)


def _remove_entry(text: str, host: str, name: str, entry: Entries) -> str | None:
    """Returns the text without the entry, or None if someone has laid its table out anew, perhaps with comments."""
    if host == "codex":
        newline = _find_newline(text)
        before, table, after = text.partition(_render_table(name, entry, newline))
        if not table:
            return None
        if before.endswith(newline * 2):
            return before.removesuffix(newline) + after
        return before + (after if before else after.removeprefix(newline))
    key = _KEYS.get(host, "mcpServers")
    text = json_edits.remove(text, (key, name) if len(_read_entries(text, host)) > 1 else (key,))
    return "" if settings.parse(text) in ({}, json.loads(_NEW_OPENCODE_FILE)) else text


def _render_table(name: str, entry: Entries, newline: str) -> str:
    """Writes one table as text. Deleting it through tomlkit would take the comments that follow it too."""
    import tomlkit

    return tomlkit.dumps({_KEYS["codex"]: {name: entry}}).replace("\n", newline)


def _find_newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
