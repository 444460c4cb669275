"""Reads a `.env` file, as far as sh, python-dotenv and Node's dotenv with dotenv-expand agree on what it means.

The file does not say which of them it was written for, and once a value is sealed nobody would see that it is wrong.
"""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Iterator

from gitext.errors import Refusal
from gitext.project.sealed.model import is_name
from gitext.text import OPENING_QUOTES
from gitext.value import Value

# Each line can double a value, so the file's own size bounds nothing.
_MAX_EXPANDED = 10 << 20
_MAX_SHOWN = 20
_REFERENCE = re.compile(r"\$\{(?P<name>[A-Za-z_]\w*)(?::-(?P<default>[^$`{}\\'\"~\n]*))?\}", re.ASCII)
_BARE_REFERENCE = re.compile(r"\$([A-Za-z_]\w*)", re.ASCII)
_QUOTED = re.compile(r"""(['"])((?:\\.|(?!\1)[^\\])*)\1(.?)""", re.DOTALL)

_WITH_SINGLE_QUOTES = "put the value in single quotes"
# Each of these tables pairs what the readers disagree on with the words for it.
_IN_SINGLE_QUOTES = (
    (r"\$\{", "has ${ in single quotes, which only some readers expand; use double quotes to expand it"),
    (r"\\\\", "has two backslashes in single quotes, which only some readers take for one"),
    (r"\\['$]", "has an escape in single quotes, which only some readers take for one"),
)
_OUTSIDE_SINGLE_QUOTES = (
    (r"`|\$\(", f"has a command, which only some readers run; to keep it as text, {_WITH_SINGLE_QUOTES}"),
    (r"\$\{", "has a ${…} that is neither ${NAME} nor ${NAME:-plain text}; write the value out"),
    (r"\$[\w@*#?$!\['\"-]", f"has a $ that only some readers expand; write ${{NAME}}, or {_WITH_SINGLE_QUOTES}"),
)
_IN_DOUBLE_QUOTES = (
    (r"\A(?:[A-Za-z]:|\.\.?)\\[abfnrtv]", f"has a Windows path in double quotes; {_WITH_SINGLE_QUOTES}"),
    (r"\\n", r"has \n, which only some readers take for a line break; break the line inside the quotes"),
    (r"\\[\\'\"$`abfrtv\n]", f"has an escape that only some readers know; {_WITH_SINGLE_QUOTES}, unescaped"),
)
_WITHOUT_QUOTES = (
    (r"\\", f"has a backslash outside quotes, which sh drops; {_WITH_SINGLE_QUOTES}"),
    (r"['\"]", "has a quote inside its value, which sh drops; put the other kind of quotes around the value"),
    (r"#", f"has a # that only some readers take for a comment; put a space before it, or {_WITH_SINGLE_QUOTES}"),
    (r"(?:\A|:)~", f"has a ~ that only sh expands; write the folder out, or {_WITH_SINGLE_QUOTES}"),
    (r"\s[A-Za-z_]\w*=", f"sets two variables in sh; give each a line, or {_WITH_SINGLE_QUOTES}"),
)
_AFTER_EXPORT = ((";", f"has a ; that ends the value in sh; remove it, or {_WITH_SINGLE_QUOTES}"),)


class _Line(Value):
    number: int
    name: str
    """It is empty if the line is no assignment."""
    value: str
    """The value with its quotes taken off, before any reference is replaced."""
    spelled: str
    """What follows the equals sign, with any comment."""
    is_exported: bool


class _Doubt(Exception):
    """A line has no one meaning. The text continues "line 3 …", and never quotes a value."""


def read_dotenv(text: str) -> dict[str, str]:
    """Returns the file's values by name. A later line wins, and ${NAME} is an earlier line's, never this machine's."""
    if "\0" in text:
        raise _import_error({text.count("\n", 0, text.index("\0")) + 1: "holds NUL bytes, as UTF-16 does; use UTF-8"})
    lines = list(_parse_lines(text))
    variables = _Variables(lines)
    doubts = {}
    for line in lines:
        try:
            variables.assign(line)
        except _Doubt as doubt:
            doubts[line.number] = str(doubt)
            # Lines that refer to this one are not at fault.
            variables.values[line.name] = "unknown"
    if doubts:
        raise _import_error(doubts)
    return variables.values


def _parse_lines(text: str) -> Iterator[_Line]:
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(text, newline=None)):
        if binding.key is None and not binding.error:
            continue
        written = binding.original.string
        start, _, spelled = written.partition("=")
        yield _Line(
            number=binding.original.line + written.removesuffix(written.lstrip()).count("\n"),
            name=binding.key if binding.key and binding.value is not None else "",
            value=binding.value or "",
            spelled=spelled.lstrip(),
            is_exported=len(start.split()) > 1,
        )


class _Variables:
    """The values so far, as the lines are read in order."""

    def __init__(self, lines: list[_Line]) -> None:
        self.values: dict[str, str] = {}
        self._to_come = Counter(line.name for line in lines)
        self._room = _MAX_EXPANDED

    def assign(self, line: _Line) -> None:
        self._to_come[line.name] -= 1
        _require_one_spelling(line)
        if not line.spelled.startswith("'"):
            self.values[line.name] = _REFERENCE.sub(lambda reference: self._resolve(reference, line), line.value)
        elif any(name in self._to_come for name in _BARE_REFERENCE.findall(line.value)):
            raise _Doubt("names a variable in single quotes, which only some readers expand; use ${NAME} without them")
        else:
            self.values[line.name] = line.value

    def _resolve(self, reference: re.Match[str], line: _Line) -> str:
        name, default = reference["name"], reference["default"]
        # Node reads the whole file before it expands anything.
        if self._to_come[name] or (name == line.name and (name in self.values or reference[0] != line.value)):
            raise _Doubt(f"refers to {name} before its last value is set, so readers disagree; write the value out")
        value = self.values.get(name, default)
        if value is None:
            raise _Doubt("refers to a variable that no earlier line sets; write the value out")
        if default and not value:
            raise _Doubt(f"has a default for the empty {name}, which only some readers use; write the value out")
        if "$" in value:
            raise _Doubt(f"refers to {name}, whose $ some readers expand again; write the value out")
        self._room -= len(value)
        if self._room < 0:
            raise _Doubt("takes the values past the limit of 10 MB in all")
        return value


def _require_one_spelling(line: _Line) -> None:
    """Raises `_Doubt` unless every reader takes the line's quotes and escapes the same way."""
    if not is_name(line.name):
        raise _Doubt("is not NAME=value, or leaves a quote open")
    if line.spelled.startswith(OPENING_QUOTES):
        raise _Doubt("has its value in curly quotes; use straight ones")
    if re.fullmatch(r"encrypted:[A-Za-z0-9+/=]{40,}", line.value):
        raise _Doubt("is encrypted by dotenvx; import the output of: dotenvx decrypt --stdout")
    quote, text, follower = quoted.groups() if (quoted := _QUOTED.match(line.spelled)) else ("", line.value, "")
    if follower == "#":
        raise _Doubt("has a # right after its quotes, which sh adds to the value; put a space before it")
    if quote == "'":
        _require_none(_IN_SINGLE_QUOTES, text)
        return
    # A sound reference keeps its $, so that a backslash or another $ before it is still seen.
    rest = _REFERENCE.sub(lambda reference: f"$%{reference['default'] or ''}.", text)
    _require_none(_OUTSIDE_SINGLE_QUOTES, rest)
    _require_none(_IN_DOUBLE_QUOTES if quote else _WITHOUT_QUOTES, rest)
    if line.is_exported and not quote:
        _require_none(_AFTER_EXPORT, rest)


def _require_none(disagreements: tuple[tuple[str, str], ...], text: str) -> None:
    for pattern, words in disagreements:
        if re.search(pattern, text):
            raise _Doubt(words)


def _import_error(doubts: dict[int, str]) -> Refusal:
    faults = [f"line {number} {words}." for number, words in doubts.items()][:_MAX_SHOWN]
    return Refusal(
        "ENV_IMPORT_INVALID",
        f"Nothing was imported: {faults[0]}",
        details=faults[1:],
        remediation="Correct each line and import again. Or take it out, and use: git repo env set NAME --scope SCOPE",
        fields={"line": min(doubts), "lines": list(doubts), "faults": faults},
    )
