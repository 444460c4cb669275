"""Writes output for a GitHub Actions job, whose runner takes some lines of the log for commands."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

from gitext.project.console import Console
from gitext.text import printable

# GitHub drops a step summary of more than 1 MiB.
_MAX_BLOCK_CHARACTERS = 50_000


def is_running() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def defuse(data: Any) -> Any:
    """Breaks up the runner's commands in text or plain data: `::` at a line's start, and the older `##[` anywhere."""
    if isinstance(data, dict):
        return {key: defuse(item) for key, item in data.items()}
    if isinstance(data, list):
        return [defuse(item) for item in data]
    if isinstance(data, str):
        return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", data.replace("##[", "## ["))
    return data


class DefusedConsole(Console):
    """A console whose output the runner cannot take for a command."""

    def _write(self, text: str) -> None:
        super()._write(defuse(text))


def format_annotation(level: str, title: str, message: str) -> str:
    """Returns the line that makes an annotation. `title` is gitext's own text; `message` may be anyone's."""
    escaped = defuse(printable(message)).replace("%", "%25").replace("\n", "%0A")
    return f"::{level} title={title}::{escaped}"


def add_summary(headline: str, sections: dict[str, Sequence[str]]) -> None:
    """Adds to the step's summary.

    `headline` and the titles are gitext's own text. The lines go in code blocks, where nothing is markup.
    """
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        blocks = [f"### {title}\n\n{_fence_lines(lines)}" for title, lines in sections.items() if lines]
        with open(path, "a", encoding="utf-8") as summary:
            summary.write("\n\n".join(["## gitext verify", headline, *blocks]) + "\n\n")


def _fence_lines(lines: Sequence[str]) -> str:
    text = printable("\n".join(lines))
    if len(text) > _MAX_BLOCK_CHARACTERS:
        text = f"{text[:_MAX_BLOCK_CHARACTERS]}\n(cut short)"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
