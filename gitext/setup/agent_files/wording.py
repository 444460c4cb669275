"""Renders what gitext tells agents, and seals the files that are wholly gitext's so that an edit shows.

The texts say `git-repo`, the one spelling that works with every teammate's git.
"""

from __future__ import annotations

import hashlib
import os

_TEXTS = os.path.join(os.path.dirname(__file__), "texts")
_SEAL = "Written by git-repo agents sync, which leaves this file alone once you edit it."

SKILL_PREFIX = "gitext-"
_SKILLS = ("write-plan", "review-plan", "implement-plan", "finish", "record-lesson")


def render_instructions(workflow: str) -> str:
    """Returns gitext's region of AGENTS.md."""
    return _read_for_workflow("instructions", workflow)


def render_skills(workflow: str) -> dict[str, str]:
    """Returns each skill's text by its name."""
    return {SKILL_PREFIX + name: _read_for_workflow(name, workflow) for name in _SKILLS}


def add_seal(text: str, path: str) -> str:
    """Adds a last line that holds the hash of the text."""
    text = text.rstrip("\n") + "\n\n"
    seal = f"{_SEAL} {hashlib.sha256(text.encode(errors='surrogateescape')).hexdigest()[:12]}"
    return text + (f"<!-- {seal} -->\n" if path.endswith(".md") else f"// {seal}\n")


def is_untouched(text: str, path: str) -> bool:
    """Tells whether some release of gitext wrote exactly this, whatever has happened to its line ends."""
    text = normalise(text)
    return text == add_seal(text.rstrip("\n").rpartition("\n")[0], path)


def was_sealed(text: str) -> bool:
    return _SEAL in text


def normalise(text: str) -> str:
    """Drops a byte order mark, and evens out the line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n") + "\n"


def _read_for_workflow(name: str, workflow: str) -> str:
    """Reads a text from `texts/`. A line that starts with `@worktree,main ` is kept for those workflows only."""
    lines = []
    with open(os.path.join(_TEXTS, f"{name}.md"), encoding="utf-8") as file:
        for line in file:
            audience, _, rest = line.rstrip("\n").partition(" ")
            if not audience.startswith("@"):
                lines.append(line)
            elif workflow in audience.removeprefix("@").split(","):
                lines.append(f"{rest}\n")
    return "".join(lines)
