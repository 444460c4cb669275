"""Reads `.env` files, and writes values so that other programs read back exactly the same."""

from __future__ import annotations

import io
import json
import re

from gitext import lookalikes
from gitext.errors import Refusal
from gitext.sealed.model import is_name
from gitext.text import shell_word, some

# What python-dotenv and Node both take literally. They agree on no escape for a quote or a carriage return.
_DOTENV_QUOTINGS = (
    ("'", re.compile(r"(?:[^'\\\r]|\\(?=[^\\]))*")),
    ('"', re.compile(r'[^"\\\r$`]*')),
    ("", re.compile(r"[^\s#$'\"`](?:[^\r\n#$]*[^\s#$])?")),
)
_WINDOWS_PATH = re.compile(r'"(?:[A-Za-z]:|\.\.?|\\)\\(?!\\)')
# Each line can double a value, so the file's own size bounds nothing.
_MAX_EXPANDED = 10 << 20
# bash or zsh computes these or holds them read-only.
_OWNED_BY_SHELLS = re.compile(
    r"_|E?[UG]ID|PPID|S?RANDOM|SECONDS|LINENO|OPTIND|GROUPS|HISTCMD|FUNCNAME|DIRSTACK|PIPESTATUS|SHELLOPTS"
    r"|EPOCH(SECONDS|REALTIME)|BASH(PID|OPTS|_VERSINFO|_SUBSHELL|_COMMAND|_SOURCE|_LINENO|_ARG[CV])"
)


def export(values: dict[str, str], form: str) -> str:
    if form == "json":
        return json.dumps(values, indent=2, sort_keys=True) + "\n"
    write = _dotenv_line if form == "dotenv" else _shell_line
    lines = {name: write(name, value) for name, value in sorted(values.items())}
    if unwritable := [name for name, line in lines.items() if not line]:
        raise Refusal(
            "ENV_NOT_EXPORTABLE",
            f"Not every {form} reader would read {some(unwritable)} back unchanged, so nothing was exported.",
            remediation="Use --format json, or: git repo env run -- COMMAND",
            fields={"names": unwritable},
        )
    return "".join(lines.values())


def _dotenv_line(name: str, value: str) -> str:
    # python-dotenv expands ${NAME} in every kind of quotes.
    quotes = (quote for quote, fits in _DOTENV_QUOTINGS if "${" not in value and fits.fullmatch(value))
    return next((f"{name}={quote}{value}{quote}\n" for quote in quotes), "")


def _shell_line(name: str, value: str) -> str:
    return "" if _OWNED_BY_SHELLS.fullmatch(name) else f"export {name}={shell_word(value)}\n"


def read_dotenv(text: str) -> dict[str, str]:
    """A later line wins. Outside single quotes, ${NAME} is an earlier line's value, never this machine's."""
    from dotenv.parser import parse_stream
    from dotenv.variables import Variable, parse_variables

    if "\0" in text:
        raise _unreadable(text.count("\n", 0, text.index("\0")) + 1, "holds NUL bytes, as UTF-16 does; use UTF-8")
    values: dict[str, str] = {}
    room = _MAX_EXPANDED
    for binding in parse_stream(io.StringIO(text, newline=None)):
        written = binding.original.string
        line = binding.original.line + written.removesuffix(written.lstrip()).count("\n")
        if binding.key is None and not binding.error:
            continue
        if binding.key is None or binding.value is None or not is_name(binding.key):
            raise _unreadable(line, "is not NAME=value, or leaves a quote open")
        spelled = written.partition("=")[2].lstrip()
        if doubt := _doubt(spelled, binding.value):
            raise _unreadable(line, doubt)
        if spelled.startswith("'"):
            values[binding.key] = binding.value
            continue
        parts = list(parse_variables(binding.value))
        if any(isinstance(part, Variable) and part.default is None and part.name not in values for part in parts):
            raise _unreadable(line, "refers to a variable that no earlier line sets; single quotes keep it as text")
        pieces = [part.resolve(values) for part in parts]
        room -= sum(map(len, pieces))
        if room < 0:
            raise _unreadable(line, "takes the values past the limit of 10 MB in all")
        values[binding.key] = "".join(pieces)
    return values


def _doubt(spelled: str, value: str) -> str | None:
    """Why the value may not be what its writer meant. Once it is sealed, nobody would see that."""
    if spelled.startswith("`"):
        return "uses backticks, which readers disagree on; use single quotes"
    if spelled.startswith(lookalikes.OPENING_QUOTES):
        return "has its value in curly quotes; use straight ones"
    if _WINDOWS_PATH.match(spelled) and not spelled.startswith(value, 1):
        return "has a Windows path in double quotes, where a backslash starts an escape; leave the quotes out"
    if spelled.startswith("'") and "\\\\" in spelled.rpartition("'")[0]:
        return "has two backslashes in single quotes, which readers disagree on; leave the quotes out"
    return None


def _unreadable(line: int, cause: str) -> Refusal:
    return Refusal(
        "ENV_IMPORT_INVALID",
        f"Nothing was imported: line {line} {cause}.",
        remediation="Correct that line, then run the same command again.",
        fields={"line": line},
    )
