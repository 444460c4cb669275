"""Reads the Markdown documents that people write: their text, their YAML frontmatter and their outline.

Its libraries are slow to import, so callers cache what they derive. Most runs thus parse nothing, and the patterns are
left for `re` to compile when it first needs them.
"""

from __future__ import annotations

import json
import re
from array import array
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from gitext.errors import Refusal
from gitext.value import Value

if TYPE_CHECKING:
    from ruamel.yaml.events import Event

MAX_BYTES = 1 << 20
MAX_LINES = 20_000
_MAX_YAML_CHARACTERS = 1 << 16
_MAX_DEPTH = 8

# A commit subject holds ": ", which YAML does not allow in a value without quotes.
_FREE_TEXT = r"(?i)^((?:commit|source|title|description|advice): +)([^\s\"'|>&*!\[{].*)$"
# Where a space is syntax: in the indentation, after a heading's or an item's mark, and after a key.
_BODY_OPENING = r"[\s#]*"
_FRONT_OPENING = r"[\s-]*+(?:[\w-]++\s*+:\s*)?"
_PLAIN_SPACES = str.maketrans("\u00a0\u2007\u202f\u3000", "    ")
_JOINED_DASHES = "-?[\u2013\u2014]{1,2}-?"
_MARKER = r"(?:[-+*]|[0-9]{1,9}[.)])[ \t]"
_NESTING = rf"(?:[ \t>]|{_MARKER}|\[\^(?>(?:\\.|[^\]\n])*)\]:)"
_TOO_DEEP = rf"(?m)^({_NESTING}{{256}})(?>{_NESTING}+)"
_FOUR_COLUMNS = r"(?: {4}| {0,3}\t)[ \t]*+"
# A fence that opens after an indented item's marker has to close at the same depth, so that marker goes too.
_FENCE_INDENT = rf"^(?:{_FOUR_COLUMNS}|[ \t]++(?>(?:{_MARKER}[ \t]*+)+))(?=```|~~~)"
_CODE_INDENT = rf"{_FENCE_INDENT}|^{_FOUR_COLUMNS}"
_CLOSED_LINE = r"[ \t]*+$| {0,3}(?:#{1,6}(?:[ \t]|$)|```|~~~|[-=]++$)"
_WIDE_MARKER = r"^(?:[0-9]{1,8}(?=[0-9]))?([-+*]|[0-9][.)])[ \t]+"
# What starts HTML or a definition, what the parser would take for a line's end or a space, and what is not UTF-8.
_MASKED = "[<[\r\v\f\ud800-\udfff]"
_HEADING_MARKS = r"^#+|[ \t]#++$"


class Fault(Value):
    """Something that is wrong with a document."""

    line: int | None
    problem: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.problem}" if self.line else self.problem


class DocumentInvalid(Refusal):
    def __init__(self, faults: list[Fault], what: str = "The document") -> None:
        self.faults = sorted(faults, key=lambda fault: fault.line or 0)
        super().__init__(
            "DOCUMENT_INVALID",
            f"{what} was not saved, and nothing changed.",
            details=[str(fault) for fault in self.faults[:100]],
            fields={"faults": self.faults[:100]},
            remediation="Correct it, then run the same command again.",
        )


class Heading(Value):
    level: int
    text: str
    start: int
    end: int
    """Indexes into the body's lines; an underlined heading takes two."""


class Source(Value):
    front: dict[str, object]
    key_lines: dict[str, int]
    faults: tuple[Fault, ...]
    """What is wrong with the frontmatter."""
    lines: tuple[str, ...]
    """The body."""
    first_line: int
    """The number that the body's first line has in the file."""


class Outline(Value):
    headings: tuple[Heading, ...]
    fenced: frozenset[int]


class YamlReader:
    """Builds strings, lists and mappings from YAML's events, which lets it refuse aliases before they expand."""

    def __init__(self, first_line: int, what: str) -> None:
        self.what = what
        self.first_line = first_line
        self.key_lines: dict[str, int] = {}
        self.faults: list[Fault] = []

    def mapping(self, lines: list[str]) -> dict[str, object]:
        """Parses the lines as one mapping, with every scalar as text. What is wrong goes to `faults`."""
        from ruamel.yaml import YAML, events
        from ruamel.yaml.error import MarkedYAMLError, YAMLError

        text = "\n".join(lines)
        try:
            if len(text) > _MAX_YAML_CHARACTERS:
                raise MarkedYAMLError(problem="it is past the limit of 64 KB")
            stream = YAML(typ="safe", pure=True).parse(text)
            nodes = (event for event in stream if isinstance(event, events.NodeEvent | events.CollectionEndEvent))
            first = next(nodes, None)
            found = self._build_node(first, nodes, 0) if first else {}
            if not isinstance(found, dict) or next(nodes, None):
                raise MarkedYAMLError(problem="it must be lines of the form key: value")
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = f"{self.what} is not valid YAML: {getattr(error, 'problem', 'it holds a control character')}."
            self.faults.append(Fault(line=self.first_line + (mark.line if mark else 0), problem=problem))
            return {}
        return found

    def _build_node(self, event: Event, rest: Iterator[Event], depth: int) -> object:
        from ruamel.yaml import events
        from ruamel.yaml.error import MarkedYAMLError

        if getattr(event, "anchor", None) or getattr(event, "tag", None):
            problem = 'anchors, aliases and tags are not allowed; put a value that starts with *, & or ! in "quotes"'
            raise MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        if depth > _MAX_DEPTH:
            raise MarkedYAMLError(problem=f"it nests deeper than {_MAX_DEPTH} levels", problem_mark=event.start_mark)
        if isinstance(event, events.ScalarEvent):
            return None if not event.style and event.value.lower() in ("", "~", "null") else event.value
        items: list[object] = []
        fields: dict[str, object] = {}
        while not isinstance(child := next(rest), events.CollectionEndEvent):
            item = self._build_node(child, rest, depth + 1)
            if isinstance(event, events.SequenceStartEvent):
                items.append(item)
                continue
            key, line = str(item), self.first_line + child.start_mark.line
            if key in fields:
                self.faults.append(Fault(line=line, problem=f"The key {key} is there twice."))
            fields[key] = self._build_node(next(rest), rest, depth + 1)
            if depth == 0:
                self.key_lines[key] = line
        return items if isinstance(event, events.SequenceStartEvent) else fields


def read(content: bytes, written: Mapping[str, object] | None = None) -> Source:
    """Splits a document into its frontmatter and its body.

    `written` holds the fields from which `frontmatter` made the content's block, which then need not be parsed.
    """
    if len(content) > MAX_BYTES or len(content.splitlines()) > MAX_LINES:
        raise DocumentInvalid([Fault(line=None, problem=f"It is past the limit of 1 MB or {MAX_LINES:,} lines.")])
    try:
        text = content.decode().lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DocumentInvalid([Fault(line=line, problem="This is not UTF-8 text. Save the file as UTF-8.")]) from None
    if "\0" in text:
        raise DocumentInvalid([Fault(line=None, problem="It holds NUL bytes, as UTF-16 does. Save it as UTF-8.")])
    lines = [_normalize_body_line(line.rstrip()) for line in re.split(r"\r\n|\r|\n", text)]
    start = next((index for index, line in enumerate(lines) if line), 0)
    if re.fullmatch(_JOINED_DASHES, lines[start]):
        raise DocumentInvalid([Fault(line=start + 1, problem="An editor has made a dash of ---. Type three hyphens.")])
    if lines[start] != "---":
        return Source(front={}, key_lines={}, faults=(), lines=tuple(lines), first_line=1)
    if "---" not in lines[start + 1 :]:
        raise DocumentInvalid([Fault(line=start + 1, problem="The frontmatter has no closing ---.")])
    end = lines.index("---", start + 1)
    reader = YamlReader(first_line=start + 2, what="The frontmatter")
    if written is None:
        front = reader.mapping([_quote_free_text(_normalize_front_line(line)) for line in lines[start + 1 : end]])
    else:
        front = dict(written)
        reader.key_lines = {key: line for line, key in enumerate(written, reader.first_line)}
    body = tuple(lines[end + 1 :])
    return Source(front=front, key_lines=reader.key_lines, faults=tuple(reader.faults), lines=body, first_line=end + 2)


def refuse_colour_codes(source: Source) -> None:
    """Refuses new text that was copied from a terminal, as a code in front of a heading or a box would hide it."""
    for number, line in enumerate(source.lines, source.first_line):
        if line.lstrip().startswith("\x1b["):
            problem = "It starts with a terminal's colour code. Save the text without colours."
            raise DocumentInvalid([Fault(line=number, problem=problem)])


def outline(lines: tuple[str, ...]) -> Outline:
    """Finds the headings and the fenced lines.

    It follows CommonMark, except that indented code, HTML blocks and link definitions do not hide what is in them.
    """
    import pyromark

    text = shallow("\n".join(_mask_lines(lines)))
    starts = line_starts(text.encode())
    headings, fenced, depth = [], set[int](), 0
    for event, span in pyromark.events_with_range(text, merge_text=True):
        match event:
            case {"Start": tag}:
                start, end = bisect(starts, span["start"]), bisect(starts, span["end"] - 1) + 1
                match tag:
                    case {"Heading": {"level": str(level)}} if depth == 0:
                        headings.append(_make_heading(int(level[1]), lines, start, end))
                    case {"CodeBlock": {"Fenced": _}}:
                        fenced.update(range(start, end))
                depth += 1
            case {"End": _}:
                depth -= 1
    return Outline(headings=tuple(heading for heading in headings if not _is_rule(heading)), fenced=frozenset(fenced))


def shallow(text: str) -> str:
    """Keeps 256 of the spaces and marks that nest a line. pulldown-cmark takes time for each level on each line."""
    return re.sub(_TOO_DEEP, r"\1", text)


def line_starts(content: bytes) -> Sequence[int]:
    """Returns where each line after the first starts, so that bisecting with an offset gives its line's index."""
    return array("L", (found.end() for found in re.finditer(b"\n", content)))


def _mask_lines(lines: tuple[str, ...]) -> Iterator[str]:
    """Rewrites the lines so that none starts indented code, HTML or a definition, which pulldown-cmark always reads."""
    shape = ""
    for line in lines:
        # Straight after a line of text, an indented line goes on with that text unless it is a fence.
        indent = _CODE_INDENT if re.match(_CLOSED_LINE, shape) else _FENCE_INDENT
        shape = re.sub(_MASKED, "x", re.sub(indent, "   ", line))
        # What stood inside an item must still do so with three spaces.
        shape = re.sub(_WIDE_MARKER, r"\1 ", shape)
        yield shape


def _make_heading(level: int, lines: tuple[str, ...], start: int, end: int) -> Heading:
    is_underlined = end - start > 1
    text = "\n".join(lines[start : end - 1]) if is_underlined else re.sub(_HEADING_MARKS, "", lines[start].strip())
    return Heading(level=level, text=text.strip(), start=start, end=end)


def _is_rule(heading: Heading) -> bool:
    """Tells whether the heading is really a paragraph of several lines, such as boxes, above a horizontal rule."""
    return heading.level == 2 and heading.end - heading.start > 2


def frontmatter(fields: Mapping[str, object]) -> str:
    """Writes the fields as a YAML block, one a line. JSON is YAML too, and needs no judgement about quotes."""
    lines = (f"{key}: {_format_value(value)}\n" for key, value in fields.items())
    return f"---\n{''.join(lines)}---\n"


def reads_back(fields: Mapping[str, object]) -> bool:
    """Tells whether their frontmatter is sure to give these fields again: it is within the limit and has no escape."""
    block = frontmatter(fields)
    return len(block) <= _MAX_YAML_CHARACTERS and "\\U" not in block


def as_bullets(fields: Mapping[str, object]) -> str:
    """Writes frontmatter that has no place in a model as a Markdown list."""
    return "\n".join(f"- {' '.join(key.split())}: {_format_value(value)}" for key, value in fields.items())


def comma_separated(text: str) -> list[str]:
    """Splits a list that was written without brackets. A comma within braces is part of a glob."""
    return [part.strip() for part in re.split(r",(?![^{}]{0,200}\})", text) if part.strip()]


def _format_value(value: object) -> str:
    is_plain = isinstance(value, str) and re.fullmatch(r"\w([\w.@/-]|:\w)*", value) and value.lower() != "null"
    if is_plain:
        return str(value)
    readable = json.dumps(value, ensure_ascii=False)
    if readable.isprintable():
        return readable
    # JSON leaves alone some characters that YAML takes for a line break or refuses.
    return "".join(character if character.isprintable() else f"\\U{ord(character):08x}" for character in readable)


def _normalize_body_line(line: str) -> str:
    return line if line.isascii() else re.sub(_BODY_OPENING, _replace_odd_spaces, line, count=1)


def _normalize_front_line(line: str) -> str:
    return re.sub(_FRONT_OPENING, lambda opening: _replace_odd_spaces(opening).replace(":\t", ": "), line, count=1)


def _replace_odd_spaces(opening: re.Match[str]) -> str:
    return opening[0].translate(_PLAIN_SPACES)


def _quote_free_text(line: str) -> str:
    found = re.match(_FREE_TEXT, line)
    return f"{found[1]}{json.dumps(found[2], ensure_ascii=False)}" if found and ": " in found[2] else line
