"""Shapes text for messages: safe to show, safe to paste into a shell, and of bounded length.

Knows what editors, keyboards and Windows put in place of the character that was meant.
"""

from __future__ import annotations

import re
import time
from collections.abc import Sequence

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-")
_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """The text with terminal escapes, direction overrides and undecodable bytes spelled out."""
    return text.translate(_ESCAPES).encode(errors="backslashreplace").decode()


def shell_word(text: str) -> str:
    """The text as one word of a command that the user will copy."""
    # As `shlex.quote`, whose import of `re` would slow a hook.
    return text if text and _PLAIN.issuperset(text) else "'" + text.replace("'", "'\"'\"'") + "'"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], limit: int = 5) -> str:
    """The first few names, for use inside a sentence."""
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def excerpt(text: str, limit: int = 72) -> str:
    """Enough of a line to recognise it."""
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def last_lines(output: str, count: int) -> list[str]:
    """The end of a program's output as a terminal would leave it, without colours or overwritten progress."""
    lines = (re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", line) for line in output.rstrip().rsplit("\n", count)[-count:])
    return [line.rstrip().rpartition("\r")[2] for line in lines]


def utc_time() -> str:
    """Now, to the second."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


OPENING_QUOTES = ("\u201c", "\u201e", "\u2018")

_NAMES = {
    **dict.fromkeys("\u00a0\u2007\u202f", "a non-breaking space"),
    **dict.fromkeys("\u200b\u2060\ufeff", "an invisible character"),
    **dict.fromkeys((*OPENING_QUOTES, "\u201d", "\u2019"), "a curly quote"),
    "\u3000": "a full-width space",
    "\uff1a": "a full-width colon",
    "\uff1d": "a full-width equals sign",
    "\r": "a carriage return that is not part of CRLF",
    "\0": "a NUL byte, as in UTF-16",
}


def first_in(text: str) -> str | None:
    """The name of the first character that passes for another, or for none."""
    return next((_NAMES[character] for character in text if character in _NAMES), None)


def spellings(text: str) -> list[str]:
    """An accented letter is one character or two. Both look alike, and macOS hands out the second kind."""
    if text.isascii():
        return [text]
    from unicodedata import normalize

    return list(dict.fromkeys((text, normalize("NFC", text), normalize("NFD", text))))


def folded(name: str) -> str:
    """The form in which a Mac's disk compares names, where neither case nor the spelling of an accent counts."""
    if name.isascii():
        return name.lower()
    from unicodedata import normalize

    return normalize("NFD", name).casefold()


def with_slashes(pattern: str) -> str:
    """Backslashes separate folders, unless all of them escape a bracket or a brace."""
    escapes = sum(pattern.count(f"\\{mark}") for mark in "[]{}()")
    return pattern if pattern.count("\\") == escapes else pattern.replace("\\", "/")
