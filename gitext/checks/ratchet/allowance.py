"""Holds a linter's findings against what the baseline allows."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence

from gitext.checks.ratchet import renames
from gitext.checks.ratchet.baseline import Section
from gitext.checks.ratchet.reports import Finding
from gitext.value import Value

Counts = dict[str, dict[str, int]]


class Excess(Value):
    """A rule of which a file has more findings than the baseline allows."""

    path: str
    rule: str
    count: int
    allowed: int

    def __str__(self) -> str:
        return f"{self.path}: {self.count} of {self.rule}, where the baseline allows {self.allowed}"


def count(findings: Sequence[Finding]) -> Counts:
    counts: Counts = {}
    for path, rule, _, _ in findings:
        rules = counts.setdefault(path, {})
        rules[rule] = rules.get(rule, 0) + 1
    return counts


def follow_renames(
    section: Section, counts: Counts, root: str, earlier: Callable[[str], list[str]] = lambda _path: []
) -> Section:
    """Returns the allowances under their files' present names. `earlier` gives more sketches from history."""
    new = [path for path in counts if path not in section]
    gone = [path for path in section if new and path not in counts and not os.path.lexists(os.path.join(root, path))]
    if not gone:
        return section
    former = renames.pair(
        {path: [section[path].sketch, *earlier(path)] for path in gone},
        {path: [renames.sketch_on_disk(root, path), *earlier(path)] for path in new},
    )
    return apply_renames(section, former)


def apply_renames(section: Section, former: Mapping[str, str]) -> Section:
    present = {old: new for new, old in former.items()}
    return {present.get(path, path): allowance for path, allowance in section.items()}


def find_excesses(counts: Counts, section: Section) -> list[Excess]:
    found = []
    for path, rules in counts.items():
        allowed = section[path].counts if path in section else {}
        if rules != allowed:
            found += [
                Excess(path=path, rule=rule, count=number, allowed=allowed.get(rule, 0))
                for rule, number in rules.items()
                if number > allowed.get(rule, 0)
            ]
    return found


def describe_excesses(over: Sequence[Excess], findings: Sequence[Finding]) -> list[str]:
    """Returns a line for each excess, and for every finding of its file and rule: counts cannot tell which is new."""
    groups = {(excess.path, excess.rule): [str(excess)] for excess in over}
    for path, rule, line, message in findings:
        if (path, rule) in groups:
            groups[path, rule].append(f"  {path}:{line}: {rule} {message}")
    return [line for group in groups.values() for line in group]
