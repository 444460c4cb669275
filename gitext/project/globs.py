"""The one glob dialect: wcmatch's, on paths relative to the repository's root.

`*` stays within a folder and `**` crosses folders, both match dotfiles, `{a,b}` lists alternatives, a pattern that
names a folder covers what is below it, and `!` excludes wherever it stands in the list.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from wcmatch import glob
from wcmatch._wcparse import PatternLimitException

from gitext import text
from gitext.errors import Refusal
from gitext.project.cache import Cache

_MAGIC = "*?[{\\"
_MAX_ALTERNATIVES = 1000


class Globs:
    """A list of patterns. An empty list matches nothing; exclusions alone match everything else."""

    def __init__(self, patterns: Sequence[str], cache: Cache | None = None) -> None:
        patterns = [spelling for pattern in patterns for spelling in text.spellings(pattern)]
        wanted = [_tidy(pattern) for pattern in patterns if not pattern.startswith("!")]
        unwanted = [_tidy(pattern[1:]) for pattern in patterns if pattern.startswith("!")]
        if unwanted and not wanted:
            wanted = ["**"]
        self._wanted = re.compile(_source(wanted, cache)).match
        self._unwanted = re.compile(_source(unwanted, cache)).match
        self._stems = [_stem(pattern) for pattern in wanted]
        self._excluded_stems = [_stem(pattern) for pattern in unwanted]

    def matches(self, path: str) -> bool:
        return bool(self._wanted(path)) and not self._unwanted(path)

    def may_match_below(self, folder: str) -> bool:
        """False only if nothing in the folder can match."""
        return not self._unwanted(folder) and _overlap(self._stems, folder)

    def covers(self, folder: str) -> bool:
        """True only if everything in the folder matches."""
        return self.matches(folder) and not _overlap(self._excluded_stems, folder)

    def leads_into(self, folder: str) -> bool:
        """Whether a pattern spells out this folder, rather than reaching it by a wildcard."""
        return any(stem.startswith(folder + "/") for stem in self._stems)


def _overlap(stems: list[str], folder: str) -> bool:
    below = folder + "/"
    return any(stem.startswith(below) or below.startswith(stem) for stem in stems)


def _tidy(pattern: str) -> str:
    path = "/".join(part for part in pattern.split("/") if part not in ("", "."))
    return path or "**"


def _is_plain(pattern: str) -> bool:
    return not any(character in pattern for character in _MAGIC)


def _stem(pattern: str) -> str:
    """The folders that every match starts with, each followed by a slash."""
    stem = ""
    for part in pattern.split("/"):
        if not _is_plain(part):
            break
        stem += part + "/"
    return stem


def _source(patterns: list[str], cache: Cache | None) -> str:
    # Each pattern also stands for itself, as in app/[id]/page.tsx.
    sources = [re.escape(pattern) + r"(?:/|\Z)" for pattern in patterns]
    if wild := [pattern for pattern in patterns if not _is_plain(pattern)]:
        key = ascii(wild).encode()
        sources += cache.remember("globs", key, lambda: _translate(wild)) if cache else _translate(wild)
    return "|".join(sources) or "(?!)"


def _translate(patterns: list[str]) -> list[str]:

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX
    sources: list[str] = []
    for pattern in patterns:
        forms = [pattern, f"{pattern}/**"]
        try:
            sources += glob.translate(forms, flags=flags, limit=2 * _MAX_ALTERNATIVES)[0]
        except PatternLimitException:
            raise Refusal(
                "GLOB_TOO_LARGE",
                f"The braces in {pattern} stand for more than {_MAX_ALTERNATIVES} patterns.",
                remediation="Use * in place of some of them.",
            ) from None
    return sources
