"""Translates a subagent's list of tools from Claude Code's names. What does not translate is taken away."""

from __future__ import annotations

import re

from gitext.value import Value

_NAMES = {
    "gemini": {
        "Read": "read_file",
        "Grep": "grep_search",
        "Glob": "glob",
        "Edit": "replace",
        "Write": "write_file",
        "Bash": "run_shell_command",
        "WebFetch": "web_fetch",
        "WebSearch": "google_web_search",
    },
    "copilot": {
        "Read": "read",
        "Grep": "grep",
        "Glob": "glob",
        "Edit": "edit",
        "Write": "edit",
        "Bash": "execute",
        "WebFetch": "web_fetch",
        "WebSearch": "web_search",
    },
    "opencode": {
        "Read": "read",
        "Grep": "grep",
        "Glob": "glob",
        "Edit": "edit",
        "Write": "edit",
        "Bash": "bash",
        "WebFetch": "webfetch",
        "WebSearch": "websearch",
        "Skill": "skill",
        "TodoWrite": "todowrite",
    },
}
_MCP_NAMES = {"gemini": "mcp_{}_{}", "copilot": "{}/{}", "opencode": "{}_{}"}
_MCP_TOOL = re.compile(r"mcp__([a-z0-9][\w-]*?)(?:__([a-z0-9][\w-]*|\*))?", re.IGNORECASE | re.ASCII)
# The last one stands for every MCP tool, which OpenCode names SERVER_TOOL.
_OTHER_OPENCODE_TOOLS = ("list", "task", "question", "lsp", "codesearch", "*_*")


class ToolLimit(Value):
    """The tools that a subagent may use. With `allowed` None, it may use all that are not denied."""

    allowed: tuple[str, ...] | None
    denied: tuple[str, ...]

    def denies(self, tool: str) -> bool:
        """Tells whether any part of the tool is denied, as part of Bash is by `Bash(rm *)`."""
        return any(_overlap(_stem(tool), _stem(other)) for other in self.denied)


class TranslatedTools(Value):
    """`granted` has the host's names, and `lost` has Claude Code's."""

    granted: tuple[str, ...]
    lost: tuple[str, ...]


def has_tool_lists(host: str) -> bool:
    return host in _NAMES


def translate(host: str, limit: ToolLimit) -> TranslatedTools:
    names = _NAMES[host]
    barred = {name for tool, name in names.items() if limit.denies(tool)}
    granted, lost = [], []
    for tool in (*names, "MCP tools") if limit.allowed is None else limit.allowed:
        found = _MCP_TOOL.fullmatch(tool)
        name = _MCP_NAMES[host].format(found[1], found[2] or "*") if found else names.get(tool)
        if name and name not in barred and not limit.denies(tool):
            granted.append(name)
        elif tool not in limit.denied:
            lost.append(tool)
    return TranslatedTools(granted=tuple(dict.fromkeys(granted)), lost=tuple(lost))


def render_opencode_permission(granted: tuple[str, ...]) -> dict[str, str]:
    """Denies the other tools. An "allow" would override the user's own prompts and denials, so none is written."""
    own = (*_NAMES["opencode"].values(), *_OTHER_OPENCODE_TOOLS)
    denials = {name: "deny" for name in own if name not in granted}
    return denials | {name: "ask" for name in granted if name not in own}


def _overlap(first: str, second: str) -> bool:
    return first.startswith(second) or second.startswith(first)


def _stem(tool: str) -> str:
    return re.split(r"[(*]", tool)[0].strip().casefold()
