"""Recognises a renamed file by a sample of its lines.

A pass is keyed by content alone, so history may not decide it. The sample is therefore kept in the baseline.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Mapping, Sequence

from gitext import files
from gitext.git.repository import Repository

_SAMPLES = 16
_DIGITS = 6
_ALIKE = 0.5
# A line that this many files share, such as a licence's, says nothing about which of them one is.
_COMMON = 100


def sketch(content: bytes | None) -> str:
    """Returns the smallest hashes of the file's lines, which most edits leave as they are."""
    lines = {line.strip() for line in (content or b"").splitlines()} - {b""}
    hashes = sorted({zlib.crc32(line) & 0xFFFFFF for line in lines})
    return "".join(f"{value:06x}" for value in hashes[:_SAMPLES])


def sketch_on_disk(root: str, path: str) -> str:
    place = os.path.join(root, path)
    return sketch(files.read_bytes(place)) if os.path.isfile(place) else ""


def sketches_at(repo: Repository, revisions: Iterable[str], path: str) -> list[str]:
    return [sketch(repo.read_file(revision, path)) for revision in revisions]


def likeness(first: str, second: str) -> float:
    """Estimates, from two sketches, the share of the longer file's lines that the other has too."""
    samples = [_split_sketch(first), _split_sketch(second)]
    # A full sketch says nothing about hashes above its last.
    horizon = min((sample[-1] for sample in samples if len(sample) == _SAMPLES), default="f" * _DIGITS)
    ours, theirs = ({value for value in sample if value <= horizon} for sample in samples)
    return len(ours & theirs) / max(len(ours), len(theirs), 1)


def pair(gone: Mapping[str, Sequence[str]], new: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Returns the former path of each new file that has one, given sketches of each. No path is used twice."""
    holders: dict[tuple[str, ...], set[str]] = {}
    for path, sketches in gone.items():
        for key in _list_lookup_keys(path, sketches):
            holders.setdefault(key, set()).add(path)
    ranked = []
    for path, sketches in new.items():
        groups = sorted((holders[key] for key in _list_lookup_keys(path, sketches) if key in holders), key=len)
        telling = [group for group in groups if len(group) <= _COMMON] or groups[:1]
        for former in set().union(*telling):
            score = max(likeness(old, current) for old in gone[former] for current in sketches)
            if score > _ALIKE:
                ranked.append((-score, os.path.basename(path) != os.path.basename(former), path, former))
    pairs: dict[str, str] = {}
    taken = set()
    for _, _, path, former in sorted(ranked):
        if path not in pairs and former not in taken:
            pairs[path] = former
            taken.add(former)
    return pairs


def _list_lookup_keys(path: str, sketches: Sequence[str]) -> list[tuple[str, ...]]:
    whole = [(sketched, os.path.basename(path)) for sketched in sketches if sketched]
    return [*whole, *((value,) for sketched in sketches for value in _split_sketch(sketched))]


def _split_sketch(text: str) -> list[str]:
    return [text[start : start + _DIGITS] for start in range(0, len(text), _DIGITS)]
