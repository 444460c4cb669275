"""Reads the servers of `.mcp.json`, without any secret that is written out in it."""

from __future__ import annotations

import hashlib
import json
import os
import re
from typing import Any

from gitext.project.credentials import why_credential
from gitext.project.project import Project
from gitext.setup.agent_files import sources
from gitext.setup.agent_files.draft import Draft
from gitext.value import Value

SOURCE = ".mcp.json"
REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")

_NAME = re.compile(r"[\w-]+", re.ASCII)
_KINDS = {"stdio": "stdio", "local": "stdio", "http": "http", "streamable-http": "http", "sse": "sse"}
_SECRET_NAME = re.compile(
    r"(key|token|secret|password|passwd|credentials?|cookie|authorization|signature|(^|[_-])(auth|pass|pw|pwd|pat|sig))$"
    # DB_PASSWORD_READER is a secret, and DB_PASSWORD_FILE only says something about one.
    r"|(^|[_-])(api[_-]?key|token|secret|password|passwd)[_-]"
    r"(?!(.*[_-])?(file|path|dir|url|uri|endpoint|id|name|header|env|var|type|limit|ttl|stdin)$)",
    re.IGNORECASE,
)
# NAME=VALUE, NAME: VALUE, "NAME": "VALUE" and --NAME VALUE.
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])(?=(?:([\w-]++)["']?\s*[=:]|(-[\w-]++)\s(?!-))\s*["']?(?:(?:Bearer|Basic|Token)\s+)?([^\s"'&;]+))""",
    re.IGNORECASE,
)
_SCHEME_OR_USER = re.compile(r"(?i)\b(?:bearer\s+|https?://(?=[^/\s]+@))([^\s@]+)")
# curl's `--user NAME:PASSWORD`, but not Docker's `--user 1000:1000`, and Go's `NAME:PASSWORD@tcp(HOST)`.
_LOGIN = re.compile(r"(?:^|\s)(?:-u|--user)[\s=][^\s:]+:(?!\d+(?!\S))(\S+)|:([^\s:]+)@(?:tcp|unix)\(")
# A commit or an image's digest follows @, # or sha256:.
_HEXADECIMAL = re.compile(r"(?<![@#0-9a-f])(?<!sha256:)[0-9a-f][0-9a-f-]{31}", re.IGNORECASE)
_FROM_VARIABLE = "$"


class McpServer(Value):
    """One server, in Claude Code's format."""

    type: str = ""
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}


class _Reading(Value):
    servers: dict[str, McpServer]
    notes: tuple[str, ...]


def read_servers(project: Project, draft: Draft) -> dict[str, McpServer]:
    if not os.path.lexists(os.path.join(draft.root, SOURCE)) or not sources.drop_private(project, draft, [SOURCE]):
        return {}
    content = sources.read_source(draft, SOURCE)
    key = hashlib.sha256(content).hexdigest().encode()
    reading = project.cache.remember("mcp-servers", key, lambda: _parse(content))
    draft.notes += reading.notes
    return reading.servers


def _parse(content: bytes) -> _Reading:
    from gitext.project import validation

    servers, notes = {}, []
    for name, entry in _parse_entries(content).items():
        try:
            server = validation.validate(McpServer, entry, unknown="ignore")
        except validation.Invalid as error:
            places = ", ".join(".".join(map(str, fault.place)) for fault in error.faults)
            raise sources.invalid_source(SOURCE, f"In the server {name}, {places} has the wrong type.") from None
        if not server.command and not server.url:
            raise sources.invalid_source(SOURCE, f"The server {name} needs a command or a url.")
        server = server.replace(type=_KINDS.get(server.type or ("stdio" if server.command else "http"), ""))

        if reason := _why_not_copied(name, server, entry):
            notes.append(f"The server {name} stays in {SOURCE} alone: {reason}.")
            continue
        hidden = {key: f"${{{key}}}" for key, value in server.env.items() if _holds_secret(value, key)}
        notes += [f"The server {name} has a secret in {key}. Other hosts take it from that variable." for key in hidden]
        if others := sorted(entry.keys() - McpServer.FIELDS.keys()):
            notes.append(f"Other hosts get the server {name} without: {', '.join(others)}.")
        servers[name] = server.replace(env=server.env | hidden)
    return _Reading(servers=servers, notes=tuple(notes))


def _parse_entries(content: bytes) -> dict[str, dict[str, Any]]:
    try:
        document = json.loads(content.decode("utf-8-sig").strip() or "{}")
        json.dumps(document, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise sources.invalid_source(SOURCE, f"It is not plain JSON at line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise sources.invalid_source(SOURCE, "It is not JSON in UTF-8, or it nests too deeply.") from None
    # The wrapper is optional.
    entries = document.get("mcpServers", document) if isinstance(document, dict) else None
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise sources.invalid_source(SOURCE, 'It must have the form {"mcpServers": {"NAME": {"command": "PROGRAM"}}}.')
    return entries


def _why_not_copied(name: str, server: McpServer, entry: dict[str, Any]) -> str | None:
    if not _NAME.fullmatch(name):
        return "other hosts allow only letters, digits, _ and - in a name"
    if not server.type or not (server.command if server.type == "stdio" else server.url):
        return "other hosts need the type stdio with a command, or http or sse with a url"
    if entry.get("disabled") or entry.get("enabled") is False or entry.get("tools", ["*"]) != ["*"]:
        return "it is disabled or has a list of tools, which would not hold elsewhere"
    places = [f"its header {key}" for key, value in server.headers.items() if _holds_secret(value, key)]
    places += ["its url"] if _holds_secret(server.url) else []
    places += ["its command line"] if _holds_secret(" ".join((server.command, *server.args))) else []
    return f"{places[0]} seems to hold a secret. Write ${{VARIABLE}} in its place" if places else None


def _holds_secret(value: str, name: str = "") -> bool:
    """Tells whether a secret is written out in the value, even as a variable's default. When in doubt, it is."""
    literal = REFERENCE.sub(lambda found: found[2] or _FROM_VARIABLE, value)
    bare = re.sub(r"(?i)^(bearer|basic|token)\s+", "", literal)
    pairs = [(name, bare), *((found[1] or found[2], found[3]) for found in _ASSIGNMENT.finditer(literal))]
    pairs += [("token", found[1]) for found in _SCHEME_OR_USER.finditer(literal)]
    pairs += [("token", found[1] or found[2]) for found in _LOGIN.finditer(literal)]
    pairs += [("", word) for word in re.findall(r"[\w+-]{24,}", literal)]
    for label, text in pairs:
        written = text.replace(_FROM_VARIABLE, "")
        if written.strip(":") and why_credential("TOKEN" if _SECRET_NAME.search(label) else label, written):
            return True
    return bool(_HEXADECIMAL.search(literal)) and not name.upper().endswith("ID")
