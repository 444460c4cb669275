"""Decides whether two path patterns could name the same file, without looking at any file."""

from __future__ import annotations

from fnmatch import fnmatchcase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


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
    return [segment for segment in pattern.split("/") if segment not in ("", ".")]


def _is_glob(segment: str) -> bool:
    return "*" in segment or "?" in segment or "[" in segment


def _may_match(one: str, other: str) -> bool:
    if _is_glob(one):
        return _is_glob(other) or fnmatchcase(other, one)
    return fnmatchcase(one, other) if _is_glob(other) else one == other
