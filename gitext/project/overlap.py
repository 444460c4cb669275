"""Decides whether two globs could name the same file, without looking at any file."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence

from gitext.project import globs
from gitext.project.globs import ANY_DEPTH, Segments


def first_overlap(first: Sequence[str], second: Sequence[str]) -> tuple[str, str] | None:
    """Returns a pattern from each side that may share a file. Exclusions are passed over: doubt counts as overlap."""
    pairs = itertools.product(_without_exclusions(first), _without_exclusions(second))
    return next((pair for pair in pairs if overlap(*pair)), None)


def overlap(first: str, second: str) -> bool:
    """Says whether some path could match both patterns."""
    pairs = itertools.product(_parse_as_folder(first), _parse_as_folder(second))
    return any(globs.may_share_a_path(one, other, wildcards_collide=True) for one, other in pairs)


class OverlapIndex:
    """Finds which of thousands of named sets of patterns overlaps another set.

    Two patterns overlap only if the leading folders of one start with those of the other, so only those are compared.
    """

    def __init__(self, patterns: Mapping[str, Sequence[str]]) -> None:
        self._at: dict[Segments, list[tuple[str, str]]] = {}
        self._below: dict[Segments, list[tuple[str, str]]] = {}
        for name, own in patterns.items():
            for pattern, folders in _with_leading_folders(own):
                self._at.setdefault(folders, []).append((name, pattern))
                for depth in range(len(folders)):
                    self._below.setdefault(folders[:depth], []).append((name, pattern))

    def first_overlapping(self, patterns: Sequence[str]) -> str | None:
        """Returns the name of a set that overlaps these patterns."""
        if not self._at:
            return None
        for pattern, folders in _with_leading_folders(patterns):
            above = (self._at.get(folders[:depth], ()) for depth in range(len(folders) + 1))
            for name, other in itertools.chain(*above, self._below.get(folders, ())):
                if overlap(pattern, other):
                    return name
        return None


def _without_exclusions(patterns: Sequence[str]) -> list[str]:
    return [pattern for pattern in patterns if not pattern.startswith("!")]


@functools.lru_cache(maxsize=4096)
def _parse_as_folder(pattern: str) -> list[Segments]:
    """Returns the pattern's alternatives, each with all that is below it."""
    return [(*segments, ANY_DEPTH) for segments in globs.parse_for_comparing(pattern)]


def _with_leading_folders(patterns: Sequence[str]) -> Iterator[tuple[str, Segments]]:
    for pattern in _without_exclusions(patterns):
        for folders in dict.fromkeys(map(globs.leading_folders, _parse_as_folder(pattern))):
            yield pattern, folders
