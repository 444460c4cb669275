"""Shapes text for messages, and recognises characters that look alike."""

from __future__ import annotations

import re
import shlex
import time
from collections.abc import Iterable, Sequence
from unicodedata import normalize

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS if chr(code) not in "\n\t"}
# Colours and cursor moves; titles and links; the choice of a character set.
_TERMINAL_SEQUENCE = r"\x1b(?:\[[0-9:;?]*[A-Za-z]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\([AB0])"

OPENING_QUOTES = ("\u201c", "\u201e", "\u2018")

_LOOKALIKES = {
    **dict.fromkeys("\u00a0\u2007\u202f", "a non-breaking space"),
    **dict.fromkeys("\u200b\u2060\ufeff", "an invisible character"),
    **dict.fromkeys((*OPENING_QUOTES, "\u201d", "\u2019"), "a curly quote"),
    "\u3000": "a full-width space",
    "\uff1a": "a full-width colon",
    "\uff1d": "a full-width equals sign",
    "\r": "a carriage return that is not part of CRLF",
    "\x1b": "a terminal's colour code",
    "\0": "a NUL byte, as in UTF-16",
}


def printable(text: str) -> str:
    """Spells out terminal escapes, direction overrides and undecodable bytes, so that the text is safe to show."""
    return text.translate(_ESCAPES).encode(errors="backslashreplace").decode()


def one_line(text: str) -> str:
    """Makes the text safe to show as part of a line, so that it cannot pass for a line of gitext's own."""
    return text if text.isprintable() else printable(" ".join(text.splitlines()))


def duration(seconds: float) -> str:
    """Words a length of time, as in "4 s", "2 min 5 s" and "1 h 30 min"."""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def shell_word(text: str) -> str:
    """Quotes the text as one word of a command that the user will copy."""
    return shlex.quote(text)


def counted(number: int, noun: str, plural: str = "") -> str:
    """Puts a number before its noun, as in "1 file" and "2 files"."""
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], limit: int = 5) -> str:
    """Lists the first few names, for use inside a sentence."""
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def excerpt(text: str, limit: int = 72) -> str:
    """Shortens a line to as much as it takes to recognise it."""
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def last_lines(output: str, count: int) -> list[str]:
    """Returns the end of a program's output as a terminal would leave it, without colours or overwritten progress."""
    ending = re.sub(_TERMINAL_SEQUENCE, "", "\n".join(output.rstrip().rsplit("\n", count)[-count:]))
    return [line.rstrip().rpartition("\r")[2] for line in ending.split("\n")]


def utc_time() -> str:
    """Returns the present time, to the second."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def name_lookalike_in(text: str) -> str | None:
    """Names the first character in the text that passes for another, or for none."""
    return next((_LOOKALIKES[character] for character in text if character in _LOOKALIKES), None)


def explain_toml_stop(content: bytes, complaint: str) -> str:
    """Says in a sentence what the TOML parser stopped at, if that is a code fence or is hard to see. It quotes nothing.

    Before Python 3.14 only the parser's message says where that is.
    """
    place = re.search(r"line (\d+), column (\d+)\)$", complaint)
    if place is None:
        return ""
    line = content.decode("utf-8-sig").replace("\r\n", "\n").split("\n")[int(place[1]) - 1]
    if line.lstrip().startswith("```"):
        return " That line is a Markdown code fence."
    name = name_lookalike_in(line[int(place[2]) - 1 :][:1])
    return f" That character is {name}." if name else ""


def spellings(text: str) -> list[str]:
    """Lists the text's Unicode forms.

    An accented letter is one character or two. Both look alike, and macOS hands out the second kind.
    """
    if text.isascii():
        return [text]
    return list(dict.fromkeys((text, normalize("NFC", text), normalize("NFD", text))))


def folded(name: str) -> str:
    """Returns the form in which a Mac's disk compares names, which ignores case and the spelling of accents."""
    if name.isascii():
        return name.lower()
    return normalize("NFD", name).casefold()


def with_slashes(pattern: str) -> str:
    """Turns a pattern's backslashes into slashes, unless all of them escape a bracket or a brace."""
    escapes = sum(pattern.count(f"\\{mark}") for mark in "[]{}()")
    return pattern if pattern.count("\\") == escapes else pattern.replace("\\", "/")


def list_near_words(word: str, known: Iterable[str], *, likeness: float = 0.6) -> list[str]:
    """Lists the known words that someone who typed `word` may have meant, the likeliest first."""
    import difflib

    return difflib.get_close_matches(word, known, cutoff=likeness)
