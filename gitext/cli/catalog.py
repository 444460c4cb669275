"""Finds a command's declaration by its name."""

from __future__ import annotations

import sys

from gitext.cli.command import Command, Group

# Each command's module in this package. Only the one that is called gets imported.
COMMANDS = {
    "agents": "agents",
    "away": "approvals",
    "check": "check",
    "ci": "ci",
    "claim": "claim",
    "context": "context",
    "docs": "check",
    "doctor": "setup",
    "env": "env",
    "graph": "graph",
    "handoff": "context",
    "inbox": "inbox",
    "init": "setup",
    "install": "run",
    "lessons": "lessons",
    "lint-message": "messages",
    "map": "map",
    "next": "claim",
    "override": "override",
    "pickup": "context",
    "plan": "plan",
    "pr": "pr",
    "push": "push",
    "release": "release",
    "roadmap": "plan",
    "run": "run",
    "shell-init": "shell",
    "status": "status",
    "sync": "push",
    "undo": "worktree",
    "uninstall": "setup",
    "verdict": "verify",
    "verify": "verify",
    "worktree": "worktree",
}


def declared(name: str) -> Command | Group | None:
    if name not in COMMANDS:
        return None
    module = f"gitext.cli.{COMMANDS[name]}"
    __import__(module)
    found: Command | Group = getattr(sys.modules[module], name.replace("-", "_"))
    return found
