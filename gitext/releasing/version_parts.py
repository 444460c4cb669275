"""Finds and sets a version that a file spells in parts, as in `(1, 2, 0)` or `MINOR = 2`."""

from __future__ import annotations

import re

from gitext.policy.versions import Version

_PARTS = ("major", "minor", "patch")
_PLACEHOLDER = re.compile(r"\{(major|minor|patch)\}")
_NAMES = {"major": "major", "minor": "minor", "patch": "patch|micro|tiny"}


def is_template(text: str) -> bool:
    return bool(_PLACEHOLDER.search(text))


def templates(text: str, version: Version) -> list[str]:
    """Gives a `lines` template for each line that holds this version in parts."""
    major, minor, patch = version.numbers[:3]
    if together := re.search(rf"(?im)^[ \t]*(.*version.*?\W){major}(, *){minor}(, *){patch}\b", text):
        return [f"{together[1]}{{major}}{together[2]}{{minor}}{together[3]}{{patch}}"]
    lines = {
        part: re.search(rf"(?im)^[ \t]*([^0-9\n]*(?:{_NAMES[part]})[^0-9\n]*){number}(?![0-9.])", text)
        for part, number in zip(_PARTS, version.numbers, strict=False)
    }
    found = [f"{line[1]}{{{part}}}" for part, line in lines.items() if line]
    return found if len(found) == len(_PARTS) else []


def matches(text: str, template: str) -> bool:
    return bool(_pattern(template).search(text))


def replaced(text: str, template: str, new: Version) -> str:
    filled = _PLACEHOLDER.sub(lambda part: str(new.numbers[_PARTS.index(part[1])]), template)
    return _pattern(template).sub(lambda _: filled, text)


def _pattern(template: str) -> re.Pattern[str]:
    return re.compile(r"(?<![\w-])" + "[0-9]+".join(map(re.escape, _PLACEHOLDER.split(template)[::2])))
