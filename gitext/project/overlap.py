"""Decides whether two path patterns could name the same file, without looking at any file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from unicodedata import normalize


def first_overlap(first: Sequence[str], second: Sequence[str]) -> tuple[str, str] | None:
    """A pattern from each side that may share a file. Exclusions are passed over, so doubt counts as overlap."""
    pairs = ((one, other) for one in first if not one.startswith("!") for other in second if not other.startswith("!"))
    return next((pair for pair in pairs if overlap(*pair)), None)


def overlap(first: str, second: str) -> bool:
    # A pattern that ends first covers everything below it.
    for one, other in zip(_segments(first), _segments(second), strict=False):
        if "**" in one or "**" in other or "{" in one or "{" in other:
            return True
        if not _may_match(one, other):
            return False
    return True


def _segments(pattern: str) -> list[str]:
    return [segment for segment in normalize("NFC", pattern).split("/") if segment not in ("", ".")]


def _is_glob(segment: str) -> bool:
    return "*" in segment or "?" in segment or "[" in segment


def _may_match(one: str, other: str) -> bool:
    if _is_glob(one) == _is_glob(other):
        return _is_glob(one) or one == other

    return fnmatchcase(other, one) if _is_glob(one) else fnmatchcase(one, other)


class Index:
    """Named sets of patterns, for asking about thousands of others.

    A pattern's stem is its segments before the first wildcard. Two overlap only if one stem starts with the other.
    """

    def __init__(self, patterns: Mapping[str, Sequence[str]]) -> None:
        self._at: dict[str, list[tuple[str, str]]] = {}
        self._below: dict[str, list[tuple[str, str]]] = {}
        for name, pattern in ((name, it) for name, own in patterns.items() for it in own):
            stems = _stems(pattern)
            self._at.setdefault(stems[-1], []).append((name, pattern))
            for stem in stems[:-1]:
                self._below.setdefault(stem, []).append((name, pattern))

    def first_overlapping(self, patterns: Sequence[str]) -> str | None:
        for pattern in patterns if self._at else ():
            stems = _stems(pattern)
            for candidates in filter(None, (*map(self._at.get, stems), self._below.get(stems[-1]))):
                for name, other in candidates:
                    if first_overlap([pattern], [other]):
                        return name
        return None


def _stems(pattern: str) -> list[str]:
    """Each start of the pattern's stem, from the empty one to the whole."""
    stems = [""]
    for segment in _segments(pattern):
        if _is_glob(segment) or "{" in segment:
            break
        stems.append(f"{stems[-1]}{segment}/")
    return stems
