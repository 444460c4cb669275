"""What gitext tells agents: the region in AGENTS.md, the skills, and the seal on files that are wholly gitext's.

The texts say `git-repo`, the one spelling that works with every teammate's git.
"""

from __future__ import annotations

import hashlib
import os

_TEXTS = os.path.join(os.path.dirname(__file__), "texts")
_SEAL = "Written by git-repo agents sync, which leaves this file alone once you edit it."

SKILL_PREFIX = "gitext-"
_SKILLS = ("write-plan", "review-plan", "implement-plan", "finish", "record-lesson")


def instructions(workflow: str) -> str:
    return _for_workflow("instructions", workflow)


def skills(workflow: str) -> dict[str, str]:
    return {SKILL_PREFIX + name: _for_workflow(name, workflow) for name in _SKILLS}


def sealed(text: str, path: str) -> str:
    """The text with a last line that holds its hash."""
    text = text.rstrip("\n") + "\n\n"
    seal = f"{_SEAL} {hashlib.sha256(text.encode(errors='surrogateescape')).hexdigest()[:12]}"
    return text + (f"<!-- {seal} -->\n" if path.endswith(".md") else f"// {seal}\n")


def is_untouched(text: str, path: str) -> bool:
    """Whether some release of gitext wrote exactly this, whatever git or an editor has done to its line ends."""
    text = plain(text)
    return text == sealed(text.rstrip("\n").rpartition("\n")[0], path)


def was_sealed(text: str) -> bool:
    return _SEAL in text


def plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n") + "\n"


def _for_workflow(name: str, workflow: str) -> str:
    """A line that starts with `@worktree,main ` is for those workflows only."""
    lines = []
    with open(os.path.join(_TEXTS, f"{name}.md"), encoding="utf-8") as file:
        for line in file:
            audience, _, rest = line.partition(" ")
            if not audience.startswith("@"):
                lines.append(line)
            elif workflow in audience.removeprefix("@").split(","):
                lines.append(rest)
    return "".join(lines)
