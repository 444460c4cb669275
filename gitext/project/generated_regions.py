"""Keeps a generated region in a Markdown file that people also edit.

The opening marker holds a short hash of each line that was written. So any release can tell its predecessor's lines
from those that a person added, with no state outside the file.
"""

from __future__ import annotations

import base64
import hashlib
import itertools
import re
from collections import Counter
from typing import Literal

from gitext.value import Value

_BOM = "\ufeff"
_HASH_LENGTH = 4
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})(.*)")


class _Marker(Value):
    line: int
    kind: Literal["begin", "end", "edge"]
    hashes: tuple[str, ...] = ()


def put(text: str, name: str, body: str) -> str:
    """Writes the region where it was, else at the end. Lines that someone added inside come to stand below it."""
    lines = _split_lines(text)
    newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    wanted = body.strip("\n").split("\n")
    hashes = "".join(_hash(line) for line in wanted if line.strip())
    region = newline.join([f"<!-- gitext:{name} begin {hashes} -->", *wanted, f"<!-- gitext:{name} end -->"])

    ours = _find_generated_lines(lines, name, wanted) or _find_unmarked_copy(lines, wanted)
    if ours:
        before, after = _split_around(lines, ours)
    else:
        before, after = "".join(lines), ""
        before += newline * (1 if before.endswith("\n") else 2) if before else ""
    # A file with no last newline stays so, which lets `remove` give back the very bytes.
    ending = newline if after or not lines or text.endswith("\n") else ""
    return _leading_bom(text) + before + region + ending + after


def remove(text: str, name: str, body: str = "") -> str:
    """Removes the region, and keeps the lines that someone added to it.

    `body` helps to find the rest of a region whose opening marker is lost.
    """
    lines = _split_lines(text)
    ours = _find_generated_lines(lines, name, body.split("\n"))
    if not ours:
        return text
    before, after = _split_around(lines, ours)
    if not after and before.endswith(("\n\n", "\n\r\n")):
        for _ in range(1 if text.endswith("\n") else 2):
            before = before.removesuffix("\n").removesuffix("\r")
    return _leading_bom(text) + before + after


def _leading_bom(text: str) -> str:
    return _BOM if text.startswith(_BOM) else ""


def _split_lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix(_BOM))


def _hash(line: str) -> str:
    digest = hashlib.sha256(line.strip().encode(errors="surrogateescape")).digest()
    return base64.b64encode(digest).decode()[:_HASH_LENGTH]


def _split_around(lines: list[str], ours: set[int]) -> tuple[str, str]:
    """Returns the text before the first generated line, and what follows without the generated lines."""
    first = min(ours)
    return "".join(lines[:first]), "".join(lines[index] for index in range(first, len(lines)) if index not in ours)


def _find_markers(lines: list[str], name: str) -> list[_Marker]:
    """Finds the region's markers, even those that have lost a bracket or a space, or changed case."""
    shape = re.compile(
        rf"(?:<!?-*|!-+|-{{2,}})?\s*gitext:\s*{re.escape(name)}\s+(begin|end)\b\s*([A-Z0-9+/]*)[\s>-]*", re.IGNORECASE
    )
    quoted = _find_fenced_lines(lines)
    markers = []
    for index, line in enumerate(lines):
        if index not in quoted and (found := shape.fullmatch(line.strip())):
            hashes = re.findall("." * _HASH_LENGTH, found[2])
            is_begin = found[1].casefold() != "end"
            markers.append(_Marker(line=index, kind="begin" if is_begin else "end", hashes=tuple(hashes)))
    return markers


def _find_fenced_lines(lines: list[str]) -> set[int]:
    """Finds the lines inside code fences.

    Unlike in Markdown, a fence that never closes hides nothing: each run would add one more region to it.
    """
    inside: set[int] = set()
    opening, opened_at = "", 0
    for index, line in enumerate(lines):
        fence = _FENCE.match(line)
        if fence and not opening:
            opening, opened_at = fence[1], index
        elif fence and fence[1].startswith(opening) and not fence[2].strip():
            inside.update(range(opened_at, index))
            opening = ""
    return inside


def _find_generated_lines(lines: list[str], name: str, wanted: list[str]) -> set[int]:
    """Finds the lines that gitext wrote: the markers, the lines of known hash beside them, and blanks between those."""
    markers = _find_markers(lines, name)
    known = Counter(_hash(line) for line in wanted if line.strip())
    for marker in markers:
        known |= Counter(marker.hashes)
    are_swapped = [marker.kind for marker in markers] == ["end", "begin"]

    ours = {marker.line for marker in markers}
    edges = [_Marker(line=-1, kind="edge"), *markers, _Marker(line=len(lines), kind="edge")]
    for above, below in itertools.pairwise(edges):
        if above.kind == "begin" or below.kind == "end" or are_swapped:
            between = range(above.line + 1, below.line)
            ours.update(_find_known_lines(lines, between if above.kind == "begin" else between[::-1], known))

    filled = [index for index, line in enumerate(lines) if line.strip()]
    for upper, lower in itertools.pairwise(filled):
        if upper in ours and lower in ours:
            ours.update(range(upper, lower))
    return ours


def _find_known_lines(lines: list[str], places: range, known: Counter[str]) -> list[int]:
    """Finds the lines of known hash, nearest to the marker first, and none more often than it was written."""
    left = known.copy()
    found = []
    for index in places:
        if left[digest := _hash(lines[index])] > 0:
            left[digest] -= 1
            found.append(index)
    return found


def _find_unmarked_copy(lines: list[str], wanted: list[str]) -> set[int]:
    """Finds the region's body in a file from which a tool has stripped the comments."""
    bare = [line.rstrip() for line in lines]
    for index, line in enumerate(bare):
        if line == wanted[0] and bare[index : index + len(wanted)] == wanted:
            return set(range(index, index + len(wanted)))
    return set()
