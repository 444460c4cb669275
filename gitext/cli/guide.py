"""Shows a newcomer around the commands: by the job they do, and the nearest one to a wrong guess."""

from __future__ import annotations

import click

from gitext.project.console import spell
from gitext.text import list_near_words

# Each summary fits one line of an 80-column terminal.
SECTIONS = {
    "Set up": {
        "init": "Write a config and install the hooks",
        "doctor": "Prove that the hooks fire, and repair what is broken",
        "agents": "Connect coding agents",
        "shell-init": "Print completions, and what lets switch change folder",
        "uninstall": "Remove the hooks, and restore the earlier ones",
    },
    "Make a change": {
        "worktree": "Add a worktree, land it (finish), remove or restore it",
        "switch": "Change folder to a worktree",
        "status": "Show every worktree, and what waits on a person",
        "queue": "See who waits to land, cancel a wait, count flaky tests",
        "check": "Run the checks on the files here",
        "undo": "Take back the last landing, while it is unpushed",
        "override": "Lift the gates for one command, on record",
    },
    "Publish": {
        "push": "Push a branch with its records, and wait for CI",
        "sync": "Exchange records with the remote",
        "ci": "See, wait for and record CI results",
        "pr": "Follow or merge a pull request",
        "release": "Land, tag and push the next version",
    },
    "Review": {
        "verify": "Judge a range of commits, as CI does",
        "verdict": "Approve or reject a commit",
        "lint-message": "Judge commit messages",
        "docs": "Update the docs index, and check links and samples",
    },
    "Plan and hand out work": {
        "plan": "Write, review and approve plans",
        "roadmap": "Order several plans",
        "graph": "Print the plans, and what each needs",
        "next": "Rank the plans that are ready, or claim the best",
        "work": "Run agents on the ready plans, and land their work",
        "claim": "Say who works on a plan",
        "handoff": "Write a brief for whoever goes on with a plan",
        "pickup": "Take over a plan that was handed off",
        "away": "Let your agents approve plans for a while",
    },
    "Find your way": {
        "context": "Tell an agent its plan, its limits and its next command",
        "map": "Outline the repository",
        "lessons": "Keep and find mistakes that would happen again",
        "inbox": "Read what landings and triggers have left, and write to agents",
    },
    "The project's own tools": {
        "run": "Run one of the project's commands",
        "bench": "Compare the speed of commands, or of two commits",
        "install": "Add a package of commands and checks",
        "env": "Keep environment values, with secrets sealed",
    },
}

_FIRST_STEPS = [
    ("git repo init", "once in each clone"),
    ("git repo worktree add NAME", "then edit and commit there, with plain git"),
    ("git repo worktree finish", "check it, land it, clean up"),
    ("git repo COMMAND -h", "any command's options; all take --json"),
]

# Words that people and agents try at the top level.
_GUESSES = {
    **{
        word: f"worktree {word}"
        for word in ("add", "diff", "exec", "finish", "list", "path", "prune", "remove", "restore")
    },
    "land": "worktree finish",
    "merge": "worktree finish",
    "cancel": "queue cancel",
    "start": "worktree add",
    "setup": "init",
}


def write_help(formatter: click.HelpFormatter) -> None:
    """Writes the first steps, and then the commands by the job they do."""
    with formatter.section("First steps"):
        formatter.write_dl([(spell(command), meaning) for command, meaning in _FIRST_STEPS])
    width = max(len(name) for commands in SECTIONS.values() for name in commands)
    for title, commands in SECTIONS.items():
        with formatter.section(title):
            formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])


def find_nearest(word: str) -> str | None:
    """Returns the command that someone who typed this word most likely meant."""
    known = {name: name for commands in SECTIONS.values() for name in commands} | _GUESSES
    return next((known[match] for match in list_near_words(word, known, likeness=0.75)), None)
