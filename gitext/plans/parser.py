"""Turns a plan as people and agents write it into a Document."""

from __future__ import annotations

import re

from gitext import markdown
from gitext.markdown import Fault, Heading, Source
from gitext.plans import free_form, model
from gitext.plans.model import CARD, GOAL, MISTAKES, ORDER, STEPS, VERIFY, Box, Document, Front, Section

FULL_ONLY = ("Usage", "Context", "Constraints", "Watch-outs")
LOCATION = r"(?i)\s+(?:[-*] )?(?:location|plan): *(\S.*)"

_SECTIONS = (GOAL, *FULL_ONLY, "Decisions", STEPS, ORDER, VERIFY, MISTAKES)
_SPELLINGS = {re.sub(r"\W", "", name.lower()): name for name in _SECTIONS} | {"verification": VERIFY, "goals": GOAL}
# Word processors make a bullet or a dash of a hyphen, and Markdown editors escape brackets.
_MARKER = r"(?P<indent>\s*+)(?P<marker>[-*+\u2022\u2013](?:\s++|(?=\[))|\d{1,9}[.)]\s++)?"
_NUMBER = r"(?:(?P<number>\d{1,9}(?:\.\d{1,9}){0,9})\.?\s++)?"
_TICK = r"\\?\[\s{0,2}(?P<tick>[xX\u2713\u2714]?)\s{0,2}\\?\]"
# A word may follow at once, but []string is a type in Go.
_BOX = _MARKER + _NUMBER + _TICK + r"(?:\s+|$|(?<!\[\])(?=\w))(?P<text>.*)"
_ITEM = _MARKER + r"(?P<number>)(?P<tick>)(?P<text>.*)"
_LEADING_FIELD = r"(?i)((?:fast_)?(?:plan|roadmap)_name|commit|advice|approval|reviews): *(.*)"
_CARD_LINE = rf"(?i)\**({'|'.join(CARD)})(?::?\*\*:?|:|(?=\s|$))\s*(.*)"


def parse(content: bytes, written: dict[str, object] | None = None) -> tuple[Document, list[Fault]]:
    """Returns the document, and what is wrong with its frontmatter. `rules` judges the rest.

    `written` holds the valid fields from which gitext itself wrote that frontmatter.
    """
    source = markdown.read(content, written)
    if source.front.get("shape") == model.FREE:
        return parse_free(source, is_valid=written is not None)
    outline = markdown.outline(source.lines)
    lines = list(source.lines)
    title = next((heading for heading in outline.headings if heading.level == 1), None)
    sections = _read_sections(
        lines, [heading for heading in outline.headings if heading.level <= 2 and heading != title]
    )
    opening = [index for index in range(sections[0].start if sections else len(lines)) if index not in outline.fenced]
    leading = _take_leading_fields(lines, opening)
    needs_validating = leading or (source.front and written is None)
    front, faults = (
        _read_front(source, leading) if needs_validating else (Front().replace(**source.front), [*source.faults])
    )
    card = _read_card(lines, [index for index in opening if not title or index >= title.end])
    document = Document(
        kind=_infer_kind({section.name for section in sections}, has_card=bool(card)),
        front=front,
        title=title.text if title else "",
        lines=(),
        first_line=source.first_line,
        key_lines=source.key_lines,
        emptied=_list_emptied_keys(source),
        sections=tuple(sections),
        boxes=tuple(_read_boxes(lines, sections, outline.fenced)),
        card=card,
    )
    return document.replace(lines=tuple(lines)), faults


def parse_free(source: Source, *, is_valid: bool = False) -> tuple[Document, list[Fault]]:
    """Does as `parse` for a free-form plan. `is_valid` says that gitext itself wrote the frontmatter."""
    needs_validating = source.front and not is_valid
    front, faults = _read_front(source, {}) if needs_validating else (Front().replace(**source.front), [*source.faults])
    return free_form.read(source, front).replace(emptied=_list_emptied_keys(source)), faults


def _list_emptied_keys(source: Source) -> tuple[str, ...]:
    return tuple(field_name(key) for key, value in source.front.items() if not value)


def _read_sections(lines: list[str], headings: list[Heading]) -> list[Section]:
    """Returns the sections, and rewrites their headings in `lines` to the standard spelling."""
    found = []
    for heading, end in zip(headings, [*(heading.start for heading in headings[1:]), len(lines)], strict=False):
        name = _SPELLINGS.get(re.sub(r"[\W\d_]", "", heading.text.lower()), heading.text)
        lines[heading.start : heading.end] = [f"## {name}", *[""] * (heading.end - heading.start - 1)]
        found.append(Section(name=name, start=heading.start, end=end))
    return found


def _take_leading_fields(lines: list[str], opening: list[int]) -> dict[str, object]:
    """Takes fields out of the opening lines. Agents put a name and a commit subject there, on bare lines."""
    fields: dict[str, object] = {}
    for index in opening:
        if found := re.fullmatch(_LEADING_FIELD, lines[index]):
            fields["name" if found[1].lower().endswith("_name") else found[1].lower()] = found[2]
            lines[index] = ""
    return fields


def field_name(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", key).lower()


def _read_front(source: Source, leading: dict[str, object]) -> tuple[Front, list[Fault]]:
    """Validates the frontmatter. A wrong field is left out, and gets a fault."""
    from gitext.project import validation

    keys = {field_name(key): key for key in source.front}
    fields = {**{name: source.front[key] for name, key in keys.items()}, **leading}
    # The count of reviews comes from records, never from the author.
    fields = {name: value for name, value in fields.items() if value is not None and name != "reviews"}
    for name in ("paths", "depends_on", "references"):
        if isinstance(value := fields.get(name), str):
            fields[name] = markdown.comma_separated(value)
    if isinstance(status := fields.get("status"), str):
        fields["status"] = re.sub(r"[ _]", "-", status.lower())
    faults = list(source.faults)
    if len(keys) < len(source.front):
        faults.append(Fault(line=min(source.key_lines.values()), problem="A key is there twice, in two spellings."))
    try:
        return validation.validate(Front, fields), faults
    except validation.Invalid as invalid:
        wrong = {str(fault.place[0]) for fault in invalid.faults}
        faults += [
            Fault(line=source.key_lines.get(keys.get(str(fault.place[0]), "")), problem=str(fault))
            for fault in invalid.faults
        ]
        return validation.validate(Front, {name: fields[name] for name in fields.keys() - wrong}), faults


def _read_card(lines: list[str], opening: list[int]) -> tuple[int, ...]:
    """Returns the indexes of the card's lines, and rewrites those in `lines` to the standard form."""
    matches = {index: found for index in opening if (found := re.fullmatch(_CARD_LINE, lines[index].strip()))}
    # One sentence that starts with "What" is prose.
    if len(matches) < 3 and not any(found[1].isupper() for found in matches.values()):
        return ()
    for index, found in matches.items():
        lines[index] = f"{found[1].upper():<7}{found[2]}".rstrip()
    return tuple(matches)


def _infer_kind(sections: set[str], *, has_card: bool) -> model.PlanKind:
    if ORDER in sections:
        return model.ROADMAP if has_card or GOAL in sections else model.FAST_ROADMAP
    return model.PLAN if has_card or len(sections.intersection(FULL_ONLY)) >= 3 else model.FAST_PLAN


def _read_boxes(lines: list[str], sections: list[Section], fenced: frozenset[int]) -> list[Box]:
    """Returns the boxes, and rewrites them in `lines` to the standard form.

    A box without a number gets one by its indentation. A plain list of steps gets boxes too.
    """
    boxes: list[Box] = []
    for section in sections:
        indexes = [index for index in range(section.start + 1, section.end) if index not in fenced]
        found = {index: match for index in indexes if (match := re.fullmatch(_BOX, lines[index]))}
        if not found and section.name in (STEPS, ORDER, VERIFY):
            items = ((index, re.fullmatch(_ITEM, lines[index])) for index in indexes)
            found = {index: item for index, item in items if item and item["marker"] and not item["indent"]}
        open_parents: list[tuple[int, str]] = []
        for index, match in found.items():
            indent = len(match["indent"].expandtabs(4))
            while open_parents and open_parents[-1][0] >= indent:
                open_parents.pop()
            number = match["number"] or _next_number(boxes, open_parents[-1][1] if open_parents else "")
            open_parents.append((indent, number))
            location = (
                re.fullmatch(LOCATION, lines[index + 1]) if section.name == ORDER and index + 1 < len(lines) else None
            )
            box = Box(
                number=number,
                done=bool(match["tick"]),
                text=match["text"],
                section=section.name,
                index=index,
                parallel=_read_parallel_paths(match["text"]),
                location=location[1] if location else None,
            )
            lines[index] = box_line(box)
            boxes.append(box)
    return boxes


def box_line(box: Box) -> str:
    return f"{box.number} [{'x' if box.done else ' '}] {box.text}".rstrip()


def _next_number(boxes: list[Box], parent: str) -> str:
    prefix = f"{parent}." if parent else ""
    is_inside = boxes and boxes[-1].number.startswith(prefix)
    last = int(boxes[-1].number.removeprefix(prefix).partition(".")[0]) if is_inside else 0
    return f"{prefix}{last + 1}"


def _read_parallel_paths(text: str) -> tuple[str, ...] | None:
    """Returns the paths of a box that ends in `(parallel: PATH, …)`."""
    start = text.lower().rfind("(parallel:")
    if start < 0 or not text.endswith(")"):
        return None
    listed = markdown.comma_separated(text[start + len("(parallel:") : -1].replace("\\", "/"))
    return tuple(path for entry in listed if (path := entry.strip(" `").removeprefix("./")))
