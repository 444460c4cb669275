"""Knows what editors, keyboards and Windows put in place of the character that was meant."""

from __future__ import annotations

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
