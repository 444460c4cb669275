"""Says where each agent host looks in a repository."""

from __future__ import annotations

import os

from gitext.value import Value

INSTRUCTIONS = "AGENTS.md"
SERVER_RECORD = ".repo/synced-servers.json"
LOCAL_SETTINGS = ".claude/settings.local.json"
# They replace Claude Code's own worktrees, so they must not reach a teammate who has no gitext.
LOCAL_EVENTS = ("WorktreeCreate", "WorktreeRemove")

_USUAL_HOSTS = ("claude-code", "codex")
_NEVER_COMMITTED = {"settings.local.json", "worktrees"}


class HostLayout(Value):
    """One host's paths.

    `hooks` is a settings file or a plug-in. `signs` are the files and folders that show that the host is used.
    `memory` is what the host reads in place of AGENTS.md. In `rules` and `subagents`, * stands for a name.
    `servers` is the file for MCP servers, or None if the host reads `.mcp.json` itself.
    """

    hooks: str
    signs: tuple[str, ...]
    skills: str = ".agents/skills"
    memory: str | None = None
    rules: str | None = None
    subagents: str | None = None
    servers: str | None = None


LAYOUTS = {
    "claude-code": HostLayout(
        hooks=".claude/settings.json",
        signs=(".claude", "CLAUDE.md"),
        skills=".claude/skills",
        memory="CLAUDE.md",
        rules=".claude/rules/*.md",
        subagents=".claude/agents/*.md",
    ),
    "codex": HostLayout(
        hooks=".codex/hooks.json", signs=(".codex",), subagents=".codex/agents/*.toml", servers=".codex/config.toml"
    ),
    "gemini": HostLayout(
        hooks=".gemini/settings.json",
        signs=(".gemini", "GEMINI.md"),
        memory="GEMINI.md",
        subagents=".gemini/agents/*.md",
        servers=".gemini/settings.json",
    ),
    "cursor": HostLayout(
        hooks=".cursor/hooks.json",
        signs=(".cursor", ".cursorrules"),
        rules=".cursor/rules/*.mdc",
        subagents=".cursor/agents/*.md",
        servers=".cursor/mcp.json",
    ),
    "copilot": HostLayout(
        hooks=".github/hooks/gitext.json",
        signs=(".github/hooks", ".github/copilot", ".github/copilot-instructions.md"),
        rules=".github/instructions/*.instructions.md",
        subagents=".github/agents/*.agent.md",
    ),
    "opencode": HostLayout(
        hooks=".opencode/plugins/gitext.js",
        signs=(".opencode", "opencode.json", "opencode.jsonc"),
        subagents=".opencode/agents/*.md",
        servers="opencode.json",
    ),
    "pi": HostLayout(hooks=".pi/extensions/gitext.js", signs=(".pi",), servers=".pi/mcp.json"),
}


def detect_hosts(root: str) -> tuple[str, ...]:
    """Returns the hosts that the checkout shows signs of, or else the usual two."""
    seen = [name for name, layout in LAYOUTS.items() if any(_is_sign(f"{root}/{sign}") for sign in layout.signs)]
    return tuple(seen) or _USUAL_HOSTS


def _is_sign(path: str) -> bool:
    """Tells whether the path shows that a host is used.

    One person's local settings do not count, as they must not change what `--check` expects of everyone.
    """
    entries = set(os.listdir(path)) if os.path.isdir(path) else set()
    return not entries <= _NEVER_COMMITTED if entries else os.path.exists(path)
