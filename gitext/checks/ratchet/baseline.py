"""Reads and writes the baseline: the findings that each check still allows, by file and rule."""

from __future__ import annotations

import hashlib
import json
import os
from typing import TYPE_CHECKING, Annotated

from gitext import files
from gitext.errors import Refusal
from gitext.project.config.model import BASELINE_PATH
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value

if TYPE_CHECKING:
    from pydantic import Field


class Allowance(Value):
    """What one file may hold. `sketch` recognises the file under another name."""

    counts: dict[str, Annotated[int, Field(ge=0, strict=True)]]
    sketch: Annotated[str, Field(pattern=r"^([0-9a-f]{6}){0,16}$")] = ""


class Stored(Value):
    checks: dict[str, dict[str, Allowance]]


Section = dict[str, Allowance]
Baseline = dict[str, Section]


class Damaged(Refusal):
    def __init__(self, project: Project, cause: str) -> None:
        super().__init__(
            "BASELINE_DAMAGED",
            f"{BASELINE_PATH} cannot be used: {cause}.",
            remediation=f"{_spell_reset(project)} && git repo check --baseline",
        )


def on_disk(project: Project, root: str) -> Baseline | None:
    """Reads the baseline of the checkout at `root`, or returns None if it has none."""
    path = os.path.join(os.path.realpath(root), BASELINE_PATH)
    # What a link points to is not among a check's inputs.
    if os.path.realpath(path) != path or os.path.isdir(path):
        raise Damaged(project, "it must be a plain file, not a link or a folder")
    return _parse(project, files.read_bytes(path))


def at(project: Project, revision: str) -> Baseline | None:
    """Reads the baseline of a commit or tree, or returns None if it has none."""
    return _parse(project, project.repo.read_file(revision, BASELINE_PATH))


def render(baseline: Baseline) -> bytes:
    """Writes the baseline with one line for each file, so that diffs are small and most merges need no help."""

    def block(lines: list[str], indent: str) -> str:
        return "{\n" + ",\n".join(f"{indent}  {line}" for line in lines) + f"\n{indent}}}" if lines else "{}"

    def entries(section: Section) -> list[str]:
        return [f"{json.dumps(path)}: {json.dumps(vars(section[path]), sort_keys=True)}" for path in sorted(section)]

    checks = [f"{json.dumps(name)}: {block(entries(baseline[name]), '    ')}" for name in sorted(baseline)]
    return (block([f'"checks": {block(checks, "  ")}'], "") + "\n").encode()


def total(section: Section) -> int:
    return sum(sum(allowance.counts.values()) for allowance in section.values())


def _parse(project: Project, content: bytes | None) -> Baseline | None:
    if content is None:
        return None
    if damage := project.cache.remember("baseline", hashlib.sha256(content).digest(), lambda: _find_damage(content)):
        raise Damaged(project, damage)
    return {
        name: {path: Allowance(**entry) for path, entry in section.items()}
        for name, section in json.loads(content)["checks"].items()
    }


def _find_damage(content: bytes) -> str:
    """Says why the content is no baseline, or returns "" if it is one."""
    from gitext.project import validation

    try:
        stored = json.loads(content)
    except (ValueError, RecursionError) as error:
        return "it holds conflict markers" if b"\n<<<<<<<" in content else f"it is not JSON ({error})"
    try:
        validation.validate(Stored, stored)
    except validation.Invalid as invalid:
        return str(invalid.faults[0])
    return ""


def _spell_reset(project: Project) -> str:
    """Returns the command that takes the default branch's baseline, or deletes the file if that has no sound one."""
    tip = project.default_or_upstream_tip()
    landed = project.repo.read_file(tip, BASELINE_PATH) if tip else None
    if not tip or landed is None or _find_damage(landed):
        return f'rm "$(git rev-parse --show-toplevel)/{BASELINE_PATH}"'
    source = project.default_branch if project.default_tip() else tip[:12]
    return f"git restore --source={shell_word(source)} --staged --worktree :/{BASELINE_PATH}"
