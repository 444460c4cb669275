"""Reads the Markdown documents that people write: their text, their YAML frontmatter and their outline.

Its YAML library is slow to import, so callers cache what they derive.
"""

from __future__ import annotations

import json
import re
from array import array
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence

import pyromark

from gitext.errors import Refusal
from gitext.value import Value
from gitext.yaml_reader import MAX_CHARACTERS, YamlReader
from gitext.yaml_reader import Fault as Fault

MAX_BYTES = 1 << 20
MAX_LINES = 20_000

# A commit subject holds ": ", which YAML does not allow in a value without quotes.
_FREE_TEXT = re.compile(r"(?i)^((?:commit|source|title|description|advice): +)([^\s\"'|>&*!\[{].*)$")
# Where a space is syntax: in the indentation, after a heading's or an item's mark, and after a key.
_BODY_OPENING = re.compile(r"[\s#]*")
_FRONT_OPENING = re.compile(r"[\s-]*+(?:[\w-]++\s*+:\s*)?")
_PLAIN_SPACES = str.maketrans("\u00a0\u2007\u202f\u3000", "    ")
_JOINED_DASHES = re.compile("-?[\u2013\u2014]{1,2}-?")
_MARKER = r"(?:[-+*]|[0-9]{1,9}[.)])[ \t]"
_NESTING = rf"(?:[ \t>]|{_MARKER}|\[\^(?>(?:\\.|[^\]\n])*)\]:)"
_TOO_DEEP = re.compile(rf"(?m)^({_NESTING}{{256}})(?>{_NESTING}+)")
_FOUR_COLUMNS = r"(?: {4}| {0,3}\t)[ \t]*+"
# A fence that opens after an indented item's marker has to close at the same depth, so that marker goes too.
_FENCE_INDENT = re.compile(rf"^(?:{_FOUR_COLUMNS}|[ \t]++(?>(?:{_MARKER}[ \t]*+)+))(?=```|~~~)")
_CODE_INDENT = re.compile(rf"{_FENCE_INDENT.pattern}|^{_FOUR_COLUMNS}")
_CLOSED_LINE = re.compile(r"[ \t]*+$| {0,3}(?:#{1,6}(?:[ \t]|$)|```|~~~|[-=]++$)")
_WIDE_MARKER = re.compile(r"^(?:[0-9]{1,8}(?=[0-9]))?([-+*]|[0-9][.)])[ \t]+")
# What starts HTML or a definition, what the parser would take for a line's end or a space, and what is not UTF-8.
_MASKED = re.compile("[<[\r\v\f\ud800-\udfff]")
_HEADING_MARKS = re.compile(r"^#+|[ \t]#++$")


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


def read(content: bytes, written: Mapping[str, object] | None = None) -> Source:
    """`written` is what `frontmatter` made the content's block from, which then need not be parsed."""
    if len(content) > MAX_BYTES or len(content.splitlines()) > MAX_LINES:
        raise DocumentInvalid([Fault(line=None, problem=f"It is past the limit of 1 MB or {MAX_LINES:,} lines.")])
    try:
        text = content.decode().lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DocumentInvalid([Fault(line=line, problem="This is not UTF-8 text. Save the file as UTF-8.")]) from None
    if "\0" in text:
        raise DocumentInvalid([Fault(line=None, problem="It holds NUL bytes, as UTF-16 does. Save it as UTF-8.")])
    lines = [_body_line(line.rstrip()) for line in re.split(r"\r\n|\r|\n", text)]
    start = next((index for index, line in enumerate(lines) if line), 0)
    if _JOINED_DASHES.fullmatch(lines[start]):
        raise DocumentInvalid([Fault(line=start + 1, problem="An editor has made a dash of ---. Type three hyphens.")])
    if lines[start] != "---":
        return Source(front={}, key_lines={}, faults=(), lines=tuple(lines), first_line=1)
    if "---" not in lines[start + 1 :]:
        raise DocumentInvalid([Fault(line=start + 1, problem="The frontmatter has no closing ---.")])
    end = lines.index("---", start + 1)
    reader = YamlReader(first_line=start + 2, what="The frontmatter")
    if written is None:
        front = reader.mapping([_quoted(_front_line(line)) for line in lines[start + 1 : end]])
    else:
        front = dict(written)
        reader.key_lines = {key: line for line, key in enumerate(written, reader.first_line)}
    body = tuple(lines[end + 1 :])
    return Source(front=front, key_lines=reader.key_lines, faults=tuple(reader.faults), lines=body, first_line=end + 2)


def outline(lines: tuple[str, ...]) -> Outline:
    """As CommonMark reads them, but with no indented code, HTML blocks or link definitions to hide what is in them."""
    text = shallow("\n".join(_shapes(lines)))
    starts = line_starts(text.encode())
    headings, fenced, depth = [], set[int](), 0
    for event, span in pyromark.events_with_range(text, merge_text=True):
        match event:
            case {"Start": tag}:
                start, end = bisect(starts, span["start"]), bisect(starts, span["end"] - 1) + 1
                match tag:
                    case {"Heading": {"level": str(level)}} if depth == 0:
                        headings.append(_heading(int(level[1]), lines, start, end))
                    case {"CodeBlock": {"Fenced": _}}:
                        fenced.update(range(start, end))
                depth += 1
            case {"End": _}:
                depth -= 1
    return Outline(headings=tuple(it for it in headings if not _is_rule(it)), fenced=frozenset(fenced))


def shallow(text: str) -> str:
    """Keeps 256 of the spaces and marks that nest a line. pulldown-cmark takes time for each level on each line."""
    return _TOO_DEEP.sub(r"\1", text)


def line_starts(content: bytes) -> Sequence[int]:
    """Where each line after the first starts, so that bisecting with an offset gives the index of its line."""
    return array("L", (found.end() for found in re.finditer(b"\n", content)))


def _shapes(lines: tuple[str, ...]) -> Iterator[str]:
    """pulldown-cmark cannot turn those three off, so it gets lines that start none of them."""
    shape = ""
    for line in lines:
        # Straight after a line of text, an indented line goes on with that text unless it is a fence.
        indent = _CODE_INDENT if _CLOSED_LINE.match(shape) else _FENCE_INDENT
        shape = _MASKED.sub("x", indent.sub("   ", line))
        # What stood inside an item must still do so with three spaces.
        shape = _WIDE_MARKER.sub(r"\1 ", shape)
        yield shape


def _heading(level: int, lines: tuple[str, ...], start: int, end: int) -> Heading:
    is_underlined = end - start > 1
    text = "\n".join(lines[start : end - 1]) if is_underlined else _HEADING_MARKS.sub("", lines[start].strip())
    return Heading(level=level, text=text.strip(), start=start, end=end)


def _is_rule(heading: Heading) -> bool:
    """A rule under a paragraph of boxes is meant as a rule."""
    return heading.level == 2 and heading.end - heading.start > 2


def frontmatter(fields: Mapping[str, object]) -> str:
    """The fields as a YAML block, one a line. JSON is YAML too, and needs no judgement about quotes."""
    lines = (f"{key}: {_written(value)}\n" for key, value in fields.items())
    return f"---\n{''.join(lines)}---\n"


def reads_back(fields: Mapping[str, object]) -> bool:
    """Whether their block is sure to give these fields again: it is within the limit, and nothing needed an escape."""
    block = frontmatter(fields)
    return len(block) <= MAX_CHARACTERS and "\\U" not in block


def as_bullets(fields: Mapping[str, object]) -> str:
    """Frontmatter that has no place in a model, as prose."""
    return "\n".join(f"- {' '.join(key.split())}: {_written(value)}" for key, value in fields.items())


def comma_separated(text: str) -> list[str]:
    """A list that was written without brackets. A comma within braces is part of a glob."""
    return [part.strip() for part in re.split(r",(?![^{}]{0,200}\})", text) if part.strip()]


def _written(value: object) -> str:
    is_plain = isinstance(value, str) and re.fullmatch(r"\w([\w.@/-]|:\w)*", value) and value.lower() != "null"
    readable = json.dumps(value, ensure_ascii=False)
    # JSON leaves alone some characters that YAML takes for a line break or refuses.
    return str(value) if is_plain else "".join(it if it.isprintable() else f"\\U{ord(it):08x}" for it in readable)


def _body_line(line: str) -> str:
    return line if line.isascii() else _BODY_OPENING.sub(_plainly, line, count=1)


def _front_line(line: str) -> str:
    return _FRONT_OPENING.sub(lambda opening: _plainly(opening).replace(":\t", ": "), line, count=1)


def _plainly(opening: re.Match[str]) -> str:
    return opening[0].translate(_PLAIN_SPACES)


def _quoted(line: str) -> str:
    found = _FREE_TEXT.match(line)
    return f"{found[1]}{json.dumps(found[2], ensure_ascii=False)}" if found and ": " in found[2] else line
