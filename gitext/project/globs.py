"""Reads and matches globs, for the config, plans and lessons alike. Paths count from the repository's root.

`*` stays within a folder and `**` crosses folders, both match dotfiles, `{a,b}` lists alternatives, `[ab]` is one of
those characters or that very text, a pattern that names a folder covers what is below it, and `!` excludes wherever it
stands in the list.

bracex expands the braces, and wcmatch reads the wildcards of one segment at a time. Globs come from other clones and
run in commits, so no regular expression is made of a whole glob, and wcmatch is imported only for a name that the
segment's literal text does not decide.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Sequence

from gitext import text
from gitext.errors import Refusal
from gitext.project.cache import Cache

ANY_DEPTH = "**"
MAX_ALTERNATIVES = 1000
MAX_COMPARED_ALTERNATIVES = 100

Segments = tuple[str, ...]
"""One alternative of a glob, split at its slashes: `src/*.{py,ts}` has ("src", "*.py") and ("src", "*.ts")."""

# All from the first [ to the last ] counts as one wildcard, so no text inside a class is taken for literal text.
_WILDCARD = r"(?s)\\.?|\[(?:.*\])?|[*?]"
_MATCHED: frozenset[Segments] = frozenset({()})


class TooManyAlternatives(Refusal):
    def __init__(self, pattern: str, limit: int) -> None:
        super().__init__(
            "GLOB_TOO_LARGE",
            f"The braces in {pattern} stand for more than {limit} patterns.",
            remediation="Use * in place of some of them.",
        )


class Globs:
    """A list of patterns. An empty list matches nothing; exclusions alone match everything else."""

    def __init__(self, patterns: Sequence[str], cache: Cache | None = None) -> None:
        if cache and any("{" in pattern for pattern in patterns):
            wanted, unwanted = cache.remember("globs", ascii(patterns).encode(), lambda: parse_list(patterns))
        else:
            wanted, unwanted = parse_list(patterns)
        self._wanted = PathMatcher(wanted, cache)
        self._unwanted = PathMatcher(unwanted, cache)
        self._folders = {leading_folders(segments) for segments in wanted}
        self._excluded_folders = {leading_folders(segments) for segments in unwanted}

    def matches(self, path: str) -> bool:
        return self._wanted.matches(path) and not (self._excluded_folders and self._unwanted.matches(path))

    def may_match_below(self, folder: str) -> bool:
        """Returns False only if nothing in the folder can match."""
        return not self._unwanted.matches(folder) and _is_nested_with_any(folder, self._folders)

    def covers(self, folder: str) -> bool:
        """Returns True only if everything in the folder matches."""
        return self.matches(folder) and not _is_nested_with_any(folder, self._excluded_folders)

    def leads_into(self, folder: str) -> bool:
        """Says whether a pattern spells out this folder, rather than reaching it by a wildcard."""
        names = tuple(folder.split("/"))
        return any(leading[: len(names)] == names for leading in self._folders)


class PathMatcher:
    """Says whether any of some alternatives names a path, or a folder above it.

    It walks down the path and keeps what is left of each alternative. Inside `src`, what is left of `src/**/*.py` is
    `**/*.py`. That is remembered for each folder, so a further file in the folder costs one step.
    """

    def __init__(self, alternatives: Iterable[Segments], cache: Cache | None = None) -> None:
        self._cache = cache
        self._left_in = {"": frozenset(alternatives)}

    def matches(self, path: str) -> bool:
        start = path.rfind("/") + 1
        folder = path[:start]
        left = self._left_in.get(folder)
        if left is None:
            left = self._left_in[folder] = functools.reduce(self._step, folder.split("/")[:-1], self._left_in[""])
        return bool(left) and self._step(left, path[start:]) is _MATCHED

    def _step(self, alternatives: frozenset[Segments], name: str) -> frozenset[Segments]:
        """Returns what is left of the alternatives below `name`, or _MATCHED once one of them is used up."""
        if alternatives is _MATCHED:
            return _MATCHED
        left = []
        for segments in alternatives:
            if segments[0] == ANY_DEPTH:
                # At the end it stands for what is inside a folder, and so for one name at least.
                if len(segments) == 1:
                    return _MATCHED
                left.append(segments)
                segments = segments[1:]
            if _compile_segment(segments[0], self._cache)(name):
                if len(segments) == 1:
                    return _MATCHED
                left.append(segments[1:])
        return frozenset(left)


def parse_list(patterns: Sequence[str], limit: int = MAX_ALTERNATIVES) -> tuple[list[Segments], list[Segments]]:
    """Returns the alternatives that a list of patterns wants, and those that it excludes."""
    wanted: list[Segments] = []
    unwanted: list[Segments] = []
    for pattern in patterns:
        (unwanted if pattern.startswith("!") else wanted).extend(parse(pattern.removeprefix("!"), limit))
    return wanted or ([(ANY_DEPTH,)] if unwanted else []), unwanted


def parse(pattern: str, limit: int = MAX_ALTERNATIVES) -> list[Segments]:
    """Returns a pattern's alternatives. Braces also stand for themselves, as in a template's `{{name}}/setup.py`."""
    expanded = [pattern]
    if "{" in pattern:
        import bracex

        try:
            expanded += filter(None, bracex.expand(pattern, keep_escapes=True, limit=limit))
        except (bracex.ExpansionLimitException, RecursionError):
            raise TooManyAlternatives(pattern, limit) from None
    return list(dict.fromkeys(_split(spelling) for form in expanded for spelling in text.spellings(form)))


def parse_for_comparing(pattern: str) -> list[Segments]:
    """Parses a pattern that will be compared with others. Too many alternatives give way to their common folder."""
    try:
        return parse(pattern, MAX_COMPARED_ALTERNATIVES)
    except TooManyAlternatives:
        return parse(pattern.partition("{")[0].rpartition("/")[0] + "/**")


def escape(path: str) -> str:
    """Returns a pattern for this path, with no backslash, which the config reads as a slash.

    What brackets cannot hold becomes `?`.
    """
    bracketed = re.sub(r"[*?\[]", r"[\g<0>]", path)
    return re.sub(r"[\\{]|^!", "?", bracketed)


def is_plain(pattern: str) -> bool:
    """Says whether a segment or an alternative has no wildcard."""
    return not ("*" in pattern or "?" in pattern or "[" in pattern or "\\" in pattern)


def leading_folders(segments: Segments) -> Segments:
    """Returns the segments before the first that has a wildcard."""
    return tuple(itertools.takewhile(is_plain, segments))


def literal_prefix(segments: Segments) -> str:
    """Returns the text that every matching path starts with."""
    return _literal_runs("/".join(segments))[0].rstrip("/")


def longest_literal(segments: Segments) -> str:
    """Returns the longest text that every matching path holds."""
    return max((run.strip("/") for run in _literal_runs("/".join(segments))), key=len)


def may_share_a_path(first: Segments, second: Segments, *, wildcards_collide: bool = False) -> bool:
    """Says whether two alternatives could spell the same path. Doubt counts as yes.

    Here a folder covers what is below it only if its alternative ends in ANY_DEPTH. With `wildcards_collide`, any two
    segments with wildcards count as sharing a name, even `*.py` and `*.ts`.
    """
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
        elif one and other and _may_share_a_name(one[0], other[0], wildcards_collide):
            pending.append((left + 1, right + 1))
    return False


def _may_share_a_name(one: str, other: str, wildcards_collide: bool) -> bool:
    if is_plain(one):
        return _compile_segment(other, None)(one)
    if is_plain(other):
        return _compile_segment(one, None)(other)
    ours, theirs = _literal_runs(one), _literal_runs(other)
    starts_agree = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    ends_agree = ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1])
    return wildcards_collide or (starts_agree and ends_agree)


def _split(pattern: str) -> Segments:
    segments: list[str] = []
    for segment in pattern.split("/"):
        is_repeated = segment == ANY_DEPTH and segments[-1:] == [ANY_DEPTH]
        if segment not in ("", ".") and not is_repeated:
            segments.append(segment)
    return tuple(segments) or (ANY_DEPTH,)


def _literal_runs(pattern: str) -> list[str]:
    """Returns the texts before, between and after the wildcards."""
    return re.split(_WILDCARD, pattern)


def _is_nested_with_any(folder: str, others: Iterable[Segments]) -> bool:
    names = tuple(folder.split("/"))
    return any(other[: len(names)] == names[: len(other)] for other in others)


@functools.lru_cache(maxsize=4096)
def _compile_segment(segment: str, cache: Cache | None) -> Callable[[str], bool]:
    """Returns a function that says whether one file's or folder's name matches the segment."""
    if is_plain(segment):
        return lambda name: name == segment
    prefix, *middle, suffix = _literal_runs(segment)
    shortest = max(len(prefix) + len(suffix), 1)
    has_only_one_star = segment == f"{prefix}*{suffix}"

    def matches(name: str) -> bool:
        if not (name.endswith(suffix) and name.startswith(prefix) and len(name) >= shortest):
            return False
        if has_only_one_star or name == segment:
            return True
        return all(run in name for run in middle) and bool(_segment_regex(segment, cache).match(name))

    return matches


@functools.lru_cache(maxsize=4096)
def _segment_regex(segment: str, cache: Cache | None) -> re.Pattern[str]:
    if cache is None:
        return re.compile(_translate(segment))
    return re.compile(cache.remember("glob-segments", ascii(segment).encode(), lambda: _translate(segment)))


def _translate(segment: str) -> str:
    """Has wcmatch write a segment's regular expression. It puts stars in atomic groups, so they do not backtrack."""
    from wcmatch import fnmatch

    # Brackets also stand for themselves, as in Next.js's pages/[id].*
    with_literal_brackets = re.sub(r"(?s)(\\.)|\[", lambda found: found[1] or r"\[", segment)
    flags = fnmatch.DOTMATCH | fnmatch.FORCEUNIX
    return "|".join(fnmatch.translate([segment, with_literal_brackets], flags=flags)[0])
