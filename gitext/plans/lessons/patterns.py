"""Lessons' globs, compiled to plain tuples. The dialect is that of `gitext.globs`.

They come from other clones and run in every commit, so no regular expression is made of a whole glob: that can take
exponential time, and importing `re` alone would use half of what the hint may cost.
"""

from __future__ import annotations

from collections.abc import Sequence

from gitext import text

MAX_ALTERNATIVES = 100
ANY_DEPTH = "**"

Segments = tuple[str, ...]
"""One alternative of a glob, split at its slashes."""


def alternatives(pattern: str) -> list[Segments]:
    """Raises ValueError if the braces stand for too many."""
    spellings = [pattern]
    if "{" in pattern:
        import bracex

        try:
            spellings += bracex.expand(pattern, limit=MAX_ALTERNATIVES)
        except (bracex.ExpansionLimitException, RecursionError):
            raise ValueError(f"stands for more than {MAX_ALTERNATIVES} patterns") from None
    spellings = [form for spelling in spellings for form in text.spellings(spelling)]
    split = (tuple(part for part in spelling.split("/") if part not in ("", ".")) for spelling in spellings)
    return list(dict.fromkeys(segments or (ANY_DEPTH,) for segments in split))


def compiled(patterns: Sequence[str]) -> tuple[list[Segments], list[Segments]]:
    """What the list wants, and what it excludes."""
    wanted = [it for pattern in patterns if not pattern.startswith("!") for it in alternatives(pattern)]
    unwanted = [it for pattern in patterns if pattern.startswith("!") for it in alternatives(pattern[1:])]
    return wanted or ([(ANY_DEPTH,)] if unwanted else []), unwanted


def is_plain(text: str) -> bool:
    return "*" not in text and "?" not in text and "[" not in text


def _literals(text: str) -> list[str]:
    """The runs between the wildcards. All from the first [ to the last ] counts as one wildcard."""
    before, bracket, rest = text.partition("[")
    return f"{before}{bracket and '*'}{rest.rpartition(']')[2]}".replace("?", "*").split("*")


def needle(segments: Segments) -> str:
    """The longest text that every matching path holds."""
    return max((run.strip("/") for run in _literals("/".join(segments))), key=len)


def stem(segments: Segments) -> str:
    """The text that every matching path starts with."""
    return _literals("/".join(segments))[0].rstrip("/")


def matches(segments: Segments, path: str) -> bool:
    """Whether the glob names the path, or a folder above it."""
    names = path.split("/")
    reached = {0}
    for position, segment in enumerate(segments, 1):
        if segment == ANY_DEPTH:
            # At the end it stands for what is inside a folder, and so for one name at least.
            reached = set(range(min(reached) + (position == len(segments)), len(names) + 1))
        else:
            reached = {depth + 1 for depth in reached if depth < len(names) and _name_matches(segment, names[depth])}
        if not reached:
            return False
    return True


def _name_matches(segment: str, name: str) -> bool:
    if segment == name or is_plain(segment):
        return segment == name
    if "?" in segment or "[" in segment:
        # Its expressions use atomic groups, so they do not backtrack.
        from fnmatch import fnmatchcase

        return fnmatchcase(name, segment.replace("[^", "[!"))
    first, *middle, last = segment.split("*")
    start = len(first)
    for piece in middle:
        if (found := name.find(piece, start)) < 0:
            return False
        start = found + len(piece)
    return name.startswith(first) and name[start:].endswith(last)


def may_share_a_path(first: Segments, second: Segments) -> bool:
    pending, seen = [(0, 0)], set()
    while pending:
        place = left, right = pending.pop()
        if place in seen or left > len(first) or right > len(second):
            continue
        if place == (len(first), len(second)):
            return True
        seen.add(place)
        one, other = first[left : left + 1], second[right : right + 1]
        if (ANY_DEPTH,) in (one, other):
            pending += [(left + 1, right), (left, right + 1)]
        elif one and other and _may_share_a_name(one[0], other[0]):
            pending.append((left + 1, right + 1))
    return False


def _may_share_a_name(one: str, other: str) -> bool:
    if is_plain(one) or is_plain(other):
        return _name_matches(one, other) or _name_matches(other, one)
    ours, theirs = _literals(one), _literals(other)
    starts_agree = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    return starts_agree and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))
