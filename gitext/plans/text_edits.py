"""Writes a Document out, and makes the changes that keep its scope. All of this is pure."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from gitext import markdown
from gitext.plans import parser, tasks
from gitext.plans.model import MISTAKES, OUTSIDE_SCOPE, Box, Document, Front


def text(document: Document) -> str:
    """Returns the document's text as it is stored."""
    log = "\n".join(document.mistakes) or "(none)"
    return f"{_format_front(document.front)}\n{_format_body(document.lines, document)}\n\n## {MISTAKES}\n{log}\n"


def scope(document: Document) -> bytes:
    """Returns all that an approval vouches for: everything but the ticks, status, priority and log of mistakes.

    Approvals are notes on this blob, so any change to how it is written would void them all.
    """
    lines = list(document.lines)
    for box in document.boxes:
        lines[box.index] = _format_box(document, box.replace(done=False))
    # Naming a slice's plan is progress too.
    locations = {box.index + 1 for box in document.boxes if box.location}
    front = document.front.replace(**{name: getattr(Front, name) for name in OUTSIDE_SCOPE})
    return f"{_format_front(front)}\n{_format_body(lines, document, locations)}\n".encode()


def _format_box(document: Document, box: Box) -> str:
    return tasks.mark_line(document.lines[box.index], done=box.done) if document.is_free else parser.box_line(box)


def _format_front(front: Front) -> str:
    return markdown.frontmatter(filled_fields(front))


def filled_fields(front: Front) -> dict[str, object]:
    return {name: value for name in Front.FIELDS if (value := getattr(front, name)) or (name, value) == ("slice", 0)}


def _format_body(lines: Sequence[str], document: Document, left_out: Collection[int] = ()) -> str:
    mistakes = document.section(MISTAKES)
    log = range(mistakes.start, mistakes.end) if mistakes else range(0)
    return "\n".join(line for index, line in enumerate(lines) if index not in log and index not in left_out).strip("\n")


def reread(document: Document) -> Document:
    """Returns the document as it will be read back once it is stored."""
    return parser.parse(text(document).encode())[0]


def reread_valid(document: Document) -> Document:
    """Does as `reread` for a frontmatter that is valid already, without importing the YAML parser and pydantic."""
    return _parse_with_known_front(document, text(document))


def _parse_with_known_front(document: Document, content: str) -> Document:
    fields = filled_fields(document.front)
    return parser.parse(content.encode(), fields if markdown.reads_back(fields) else None)[0]


def set_ticks(document: Document, numbers: Collection[str], *, done: bool = True) -> Document:
    """Sets these boxes and all below them. A box with others below it is ticked when they all are."""
    prefixes = tuple(f"{number}." for number in numbers)
    states = {leaf.number: done if f"{leaf.number}.".startswith(prefixes) else leaf.done for leaf in document.leaves}
    for box in sorted(document.boxes, key=lambda box: -box.number.count(".")):
        is_done = states.setdefault(box.number, box.done)
        states[box.parent] = states.get(box.parent, True) and is_done
    boxes = tuple(box.replace(done=states.get(box.number, box.done)) for box in document.boxes)
    lines = list(document.lines)
    for box, before in zip(boxes, document.boxes, strict=True):
        if box.done != before.done:
            lines[box.index] = _format_box(document, box)
    return document.replace(boxes=boxes, lines=tuple(lines))


def differ_only_in_ticks(first: Document, second: Document) -> bool:
    numbers = [box.number for box in first.boxes]
    return set_ticks(first, numbers) == set_ticks(second, numbers)


def with_mistakes(document: Document, entries: Sequence[str]) -> Document:
    """Returns the document with those entries added that its log of mistakes lacks."""
    log = [*document.mistakes, *(entry for entry in entries if entry not in document.mistakes)]
    without_log = text(document).rpartition(f"\n## {MISTAKES}\n")[0]
    return _parse_with_known_front(document, "\n".join([without_log, f"## {MISTAKES}", *log]))
