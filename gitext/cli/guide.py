"""Shows a newcomer around the commands: the everyday ones, the rest by job, and the nearest one to a wrong guess."""

from __future__ import annotations

import click

from gitext.project.console import spell
from gitext.text import list_near_words

# The whole help fits a terminal of 24 lines and 80 columns, with a line to spare for the prompt.
EVERYDAY = {
    "init": "Write a config and install the hooks, once in each clone",
    "worktree add NAME": "Start a change in its own folder; commit with plain git",
    "check": "Run the checks on the files here",
    "worktree finish": "Check the change, land it, and clean up",
    "push": "Push a branch with its records, and wait for CI",
    "status": "Show every worktree, and what waits on a person",
    "switch": "Change folder to a worktree",
    "worktree update": "Bring a worktree up to date, to mend a conflict",
    "undo": "Take back the last landing, while it is unpushed",
    "doctor": "Prove that the hooks fire, and repair what is broken",
}

OTHERS = {
    "Changes": ("worktree", "queue", "override", "verify", "verdict", "lint-message"),
    "Publishing": ("pr", "ci", "sync", "release"),
    "Plans": ("plan", "roadmap", "graph", "next", "claim", "handoff", "pickup", "away"),
    "Agents": ("agents", "work", "context", "map", "lessons", "inbox"),
    "Project": ("run", "docs", "bench", "env", "install", "shell-init", "uninstall"),
}

# Words that people and agents try at the top level.
_GUESSES = {
    **{
        word: f"worktree {word}"
        for word in ("add", "diff", "exec", "finish", "list", "path", "prune", "remove", "restore", "update")
    },
    "land": "worktree finish",
    "merge": "worktree finish",
    "cancel": "queue cancel",
    "start": "worktree add",
    "setup": "init",
}


def write_help(formatter: click.HelpFormatter) -> None:
    """Writes the everyday commands with what they do, and then the names of the others."""
    lines = [
        spell("Usage: git repo COMMAND [ARGS]..."),
        "Give each change a worktree, and land checked work on the default branch.",
        "",
        "Everyday commands:",
        *(f"  {usage:<17}  {summary}" for usage, summary in EVERYDAY.items()),
        "",
        "More commands:",
        *(f"  {job:<10}  {', '.join(names)}" for job, names in OTHERS.items()),
        "",
        spell("git repo COMMAND -h explains one. All take --json. --version shows the version."),
    ]
    formatter.write("\n".join(lines))


def list_commands() -> set[str]:
    """Returns the name of every top-level command that the help shows."""
    return {usage.split()[0] for usage in EVERYDAY}.union(*OTHERS.values())


def find_nearest(word: str) -> str | None:
    """Returns the command that someone who typed this word most likely meant."""
    known = {name: name for name in sorted(list_commands())} | _GUESSES
    return next((known[match] for match in list_near_words(word, known, likeness=0.75)), None)
