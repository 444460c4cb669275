"""Renders what gitext tells agents.

The texts say `git-repo`, the one spelling that works with every teammate's git.
"""

from __future__ import annotations

import os

_TEXTS = os.path.join(os.path.dirname(__file__), "texts")

SKILL_PREFIX = "gitext-"
_SKILLS = ("write-plan", "review-plan", "implement-plan", "finish", "record-lesson")


def render_instructions(workflow: str) -> str:
    """Returns gitext's region of AGENTS.md."""
    return _read_for_workflow("instructions", workflow)


def render_skills(workflow: str) -> dict[str, str]:
    """Returns each skill's text by its name."""
    return {SKILL_PREFIX + name: _read_for_workflow(name, workflow) for name in _SKILLS}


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
