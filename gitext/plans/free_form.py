"""Reads a plan that has headings of its own. Its text stays as it was written."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gitext import markdown
from gitext.markdown import Heading, Source
from gitext.plans import model, tasks
from gitext.plans.model import GOAL, MISTAKES, Document, Front, Section

_FENCE = r"\s*+(?P<fence>`{3,}+|~{3,}+)\s*+(?P<language>[^`]*)"
_GENERIC_TITLE = r"(?i)(?:implementation )?(?:tasks?|plan|task list|checklist|to-?do)"
_SECTION_NAMES = {"goal": GOAL, "goals": GOAL, MISTAKES.lower(): MISTAKES}


def read(source: Source, front: Front) -> Document:
    """Returns the document. One whose title is missing or says only "Tasks" goes by its name."""
    outline = markdown.outline(_hide_nested_fences(source.lines))
    prose = _drop_comments({index: line for index, line in enumerate(source.lines) if index not in outline.fenced})
    headings = [heading for heading in outline.headings if heading.start in prose]
    sections = _read_sections(headings, len(source.lines))
    log = next((range(section.start, section.end) for section in sections if section.name == MISTAKES), range(0))
    title = headings[0].text if headings and headings[0].level == 1 else ""
    return Document(
        kind=model.FAST_PLAN,
        front=front.replace(shape=model.FREE),
        title=front.name if front.name and not is_telling(title) else " ".join(title.split()),
        lines=source.lines,
        first_line=source.first_line,
        key_lines=source.key_lines,
        sections=tuple(sections),
        boxes=tuple(tasks.find_tasks({index: line for index, line in prose.items() if index not in log}, headings)),
    )


def is_telling(title: str) -> bool:
    """Tells whether a title, or a file's name, says what the plan is about."""
    return bool(title) and not re.fullmatch(_GENERIC_TITLE, title.replace("_", " ").replace("-", " "))


def _read_sections(headings: Sequence[Heading], end: int) -> list[Section]:
    tops = [heading for heading in headings if heading.level <= 2]
    return [
        Section(name=_SECTION_NAMES.get(heading.text.lower(), heading.text), start=heading.start, end=stop)
        for heading, stop in zip(tops, [*(later.start for later in tops[1:]), end], strict=False)
        if heading.level == 2
    ]


def _hide_nested_fences(lines: Sequence[str]) -> tuple[str, ...]:
    """Blanks the fences inside a sample of Markdown.

    Agents put a ```sh block inside a ```markdown one. By CommonMark the inner block's end closes the outer, whose own
    end then opens a block that swallows the next tasks.
    """
    shown = list(lines)
    outer: re.Match[str] | None = None
    inner: list[int] = []
    for index, line in enumerate(lines):
        found = re.fullmatch(_FENCE, line)
        if found is None or (outer and not found["fence"].startswith(outer["fence"])):
            continue
        if outer is None:
            outer, inner = found, []
        elif len(inner) % 2:
            inner += [] if found["language"] else [index]
        elif outer["language"].lower() in ("markdown", "md") and (found["language"] or _opens_block(lines, index)):
            inner.append(index)
        elif not found["language"]:
            for hidden in inner:
                shown[hidden] = ""
            outer = None
    return tuple(shown)


def _opens_block(lines: Sequence[str], index: int) -> bool:
    """A bare fence opens a block if it follows a gap or a colon, and text follows it at once."""
    is_introduced = not lines[index - 1] or lines[index - 1].rstrip("*").endswith(":")
    return is_introduced and any(lines[index + 1 : index + 2])


def _drop_comments(lines: dict[int, str]) -> dict[int, str]:
    """Leaves out HTML comments, in which templates keep their sample tasks."""
    hidden: set[int] = set()
    start = None
    for index, line in lines.items():
        if start is None and line.lstrip().startswith("<!--"):
            start = index
        if start is not None and "-->" in line:
            hidden.update(range(start, index + 1))
            start = None
    return {index: line for index, line in lines.items() if index not in hidden}
