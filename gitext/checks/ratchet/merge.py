"""Settles a conflict in the baseline by its counts, where git could not by its lines."""

from __future__ import annotations

from gitext.checks.ratchet import allowance, baseline, comparison
from gitext.checks.ratchet.baseline import Allowance, Baseline, Section
from gitext.git import history
from gitext.project.project import Project

_NOTHING = Allowance(counts={})


def settle(project: Project, base: str | None, ours: str, theirs: str) -> bytes | None:
    """Returns the merged baseline. `ours` is the side that has landed.

    A baseline that is damaged or deleted stays a conflict, and gives None.
    """
    repo = project.repo
    base = base or history.empty_tree(repo)
    try:
        before, landed, proposed = (baseline.at(project, revision) for revision in (base, ours, theirs))
    except baseline.Damaged:
        return None
    if landed is None or proposed is None:
        return None
    before = before or {}
    result: Baseline = {}
    for name in landed.keys() | proposed.keys():
        if name in landed and name in proposed:
            sections = [before.get(name, landed[name]), landed[name], proposed[name]]
            for side, revision in ((1, ours), (2, theirs)):
                former = comparison.find_moves(repo, sections[0], sections[side], base, revision)
                sections = [allowance.apply_renames(section, former) for section in sections]
            result[name] = _merge_sections(*sections, may_raise=name in before)
        elif name not in before:
            result[name] = (landed | proposed)[name]
    return baseline.render(result)


def _merge_sections(before: Section, landed: Section, proposed: Section, *, may_raise: bool) -> Section:
    """Merges one check's counts three ways.

    Where both sides changed a count the lower stands. Both may have fixed the same finding, so drops do not add up.
    """
    result = {}
    for path in landed.keys() | proposed.keys():
        was, ours, theirs = (section.get(path, _NOTHING) for section in (before, landed, proposed))
        counts = {}
        for rule in ours.counts | theirs.counts:
            numbers = (side.counts.get(rule, 0) for side in (was, ours, theirs))
            if number := _merge_count(*numbers, may_raise=may_raise):
                counts[rule] = number
        if counts:
            newest = ours if theirs.sketch in ("", was.sketch) else theirs
            result[path] = Allowance(counts=counts, sketch=newest.sketch)
    return result


def _merge_count(was: int, ours: int, theirs: int, *, may_raise: bool) -> int:
    if theirs == was:
        return ours
    return theirs if ours == was and may_raise else min(ours, theirs)
