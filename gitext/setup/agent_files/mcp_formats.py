"""Renders one MCP server in a host's own format."""

from __future__ import annotations

import re
from typing import Any

from gitext.setup.agent_files.mcp_servers import REFERENCE, McpServer

_CLAUDE_VARIABLE = "CLAUDE_PROJECT_DIR"


class Inexpressible(Exception):
    """The host has no way to say this. The message says what it lacks."""


def render_server(host: str, server: McpServer) -> dict[str, Any]:
    if server.type == "sse" and host in ("codex", "pi"):
        raise Inexpressible("has no SSE transport")
    entry = _render_command(host, server) if server.type == "stdio" else _render_address(host, server)
    return {key: value for key, value in entry.items() if value}


def _render_command(host: str, server: McpServer) -> dict[str, Any]:
    command, *args = (_respell(host, word) for word in (server.command, *server.args))
    inherited = [key for key, value in server.env.items() if host == "codex" and value == f"${{{key}}}"]
    env = {key: _respell(host, value, is_setting=True) for key, value in server.env.items() if key not in inherited}
    if host == "opencode":
        return {"type": "local", "command": [command, *args], "environment": env}
    return {"command": command, "args": args, "env": env, "env_vars": inherited}


def _render_address(host: str, server: McpServer) -> dict[str, Any]:
    url = _respell(host, server.url)
    if host == "codex":
        return {"url": url, **_render_codex_headers(server.headers)}
    headers = {key: _respell(host, value, is_setting=True) for key, value in server.headers.items()}
    return {"type": {"opencode": "remote", "gemini": server.type}.get(host), "url": url, "headers": headers}


def _render_codex_headers(headers: dict[str, str]) -> dict[str, Any]:
    entry: dict[str, Any] = {"http_headers": {}, "env_http_headers": {}}
    for key, value in headers.items():
        if key.lower() == "authorization" and (found := re.fullmatch(r"Bearer \$\{(\w+)\}", value)):
            entry["bearer_token_env_var"] = found[1]
        elif found := re.fullmatch(r"\$\{(\w+)\}", value):
            entry["env_http_headers"][key] = found[1]
        else:
            entry["http_headers"][key] = _respell("codex", value)
    return entry


def _respell(host: str, value: str, *, is_setting: bool = False) -> str:
    """Writes the value's variables as the host does. `is_setting` is true for a value in `env` or `headers`."""
    if host == "pi" and is_setting and value.startswith("!"):
        raise Inexpressible("would run a value that starts with ! as a command")
    if host == "opencode" and re.search(r"\{(env|file):", value):
        raise Inexpressible("would expand {env:…} or {file:…} in a value")

    def respell(found: re.Match[str]) -> str:
        variable, default = found[1], found[2]
        if variable == _CLAUDE_VARIABLE:
            if default is None:
                raise Inexpressible(f"does not set {variable}, which needs a default such as ${{{variable}:-.}}")
            return default
        if host == "codex" or (host == "pi" and not is_setting):
            raise Inexpressible(f"cannot expand ${{{variable}}} in that place")
        if default is not None and host in ("opencode", "pi"):
            raise Inexpressible(f"has no default for a variable such as {variable}")
        if host == "opencode":
            return f"{{env:{variable}}}"
        return f"${{env:{variable}}}" if host == "cursor" and default is None else found[0]

    return REFERENCE.sub(respell, value)
