"""Adds a version's section to a changelog."""

from __future__ import annotations

import re

from gitext import markdown
from gitext.policy.versions import BREAKING, FEATURES

_DERIVED = re.compile(rf"(?m)^### (?:{BREAKING}|{FEATURES}|Fixes|Performance|Reverts)\n\n(?:- .*(?:\n|\Z))+")


def with_section(text: str, heading: str, derived: str, *, replacing: str | None) -> str:
    """What people wrote under Unreleased, or under the untagged version `replacing`, moves into the new section."""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = tuple((text.replace("\r\n", "\n") or "# Changelog").split("\n"))
    headings = [it for it in markdown.outline(lines).headings if it.level == 2] if text else []
    ends = [*(it.start for it in headings[1:]), len(lines)]
    by_hand, rest, keeps_unreleased = [], len(lines), ""
    for old, end in zip(headings, ends, strict=False):
        body = "\n".join(lines[old.end : end])
        if old.text.strip("[]").lower() == "unreleased":
            keeps_unreleased = "\n".join(lines[old.start : old.end])
            by_hand.append(body)
        elif replacing and old.text.split()[:1] == [replacing]:
            by_hand.append(_DERIVED.sub("", body))
        else:
            rest = old.start
            break
    opening = "\n".join(lines[: headings[0].start if headings else None])
    parts = (opening, keeps_unreleased, f"## {heading}", *by_hand, derived, "\n".join(lines[rest:]))
    return ("\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n").replace("\n", newline)
