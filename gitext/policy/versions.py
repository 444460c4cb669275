"""Derives the next version and its changelog section from Conventional Commits."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gitext.git.history import Commit
from gitext.policy.message_header import split_header
from gitext.value import Value

Version = tuple[int, int, int]
PATTERN = r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})"

BREAKING, FEATURES = "Breaking changes", "Features"
_GROUPS = {"feat": FEATURES, "fix": "Fixes", "perf": "Performance", "revert": "Reverts"}
_BREAKING_FOOTER = re.compile(r"(?ms)^BREAKING[ -]CHANGE: *(.+?)(?:\n\n|\Z)")
_REVERTS = re.compile(r"(?m)^This reverts commit ([0-9a-f]{7,64})")


class Entry(Value):
    group: str
    text: str


def parsed(text: str) -> Version | None:
    found = re.fullmatch(PATTERN, text)
    return (int(found[1]), int(found[2]), int(found[3])) if found else None


def written(version: Version) -> str:
    return ".".join(map(str, version))


def entries(commits: Sequence[Commit]) -> list[Entry]:
    """What users need to hear of. A commit and its revert cancel out. `commits` come parents first."""
    cancelled: set[str] = set()
    for commit in reversed(commits):
        reverted = None if commit.id in cancelled else _REVERTS.search(commit.message)
        if reverted and (original := next((it.id for it in commits if it.id.startswith(reverted[1])), None)):
            cancelled |= {commit.id, original}
    counted = (commit for commit in commits if not commit.is_merge and commit.id not in cancelled)
    return list(dict.fromkeys(filter(None, map(_entry, counted))))


def _entry(commit: Commit) -> Entry | None:
    kind, scope, subject = split_header(commit.subject)
    text = f"{scope}: {subject}" if scope else subject
    if footer := _BREAKING_FOOTER.search(commit.message):
        return Entry(group=BREAKING, text=f"{text}. {' '.join(footer[1].split())}")
    if kind and commit.subject.partition(":")[0].endswith("!"):
        return Entry(group=BREAKING, text=text)
    group = _GROUPS.get("revert" if subject.startswith('Revert "') else kind.lower())
    return Entry(group=group, text=text) if group else None


def following(last: Version, changes: Sequence[Entry]) -> Version:
    major, minor, patch = last
    groups = {change.group for change in changes}
    # Before 1.0 anything may change, so reaching it is a decision.
    if BREAKING in groups and major:
        return major + 1, 0, 0
    return (major, minor + 1, 0) if groups & {BREAKING, FEATURES} else (major, minor, patch + 1)


def section(changes: Sequence[Entry]) -> str:
    groups = ((group, [it.text for it in changes if it.group == group]) for group in (BREAKING, *_GROUPS.values()))
    return "\n\n".join(
        f"### {group}\n\n" + "\n".join(f"- {text}" for text in texts) for group, texts in groups if texts
    )
