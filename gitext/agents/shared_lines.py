"""Warns an agent that another worktree changes the lines that it is editing.

An edit waits for this. So it loads a diff only if two changes come close.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache

from gitext.agents import file_copies
from gitext.agents.events import Replacement
from gitext.agents.file_copies import ChangedCopy, find_changed_stretch, read_committed, read_on_disk
from gitext.agents.places import Places
from gitext.agents.sessions import AgentSession
from gitext.agents.tool_rules import Place
from gitext.git import line_diffs
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.registry import Label
from gitext.text import excerpt, one_line, shell_word, some

_MOST_FILES = 8
_MOST_WARNINGS = 3
_LONGEST_WARNING = 400


def warn_once(
    project: Project, session: AgentSession, edited: Sequence[Place], replacements: Sequence[Replacement], room: int
) -> str:
    """Describes the worktrees that change the same lines, once for each file and worktree, in `room` characters."""
    most = min(_MOST_WARNINGS, room // (_LONGEST_WARNING + 2))
    known = {os.path.realpath(replacement.path) for replacement in replacements}
    places = [place for place in edited if place.zone == "worktree"][:_MOST_FILES]
    earlier = _swap_unseen_edits(session, [place for place in places if _locate(place) not in known])
    told = session.recall("shared-lines").splitlines()
    warnings: list[str] = []
    for place in dict.fromkeys([*places, *earlier]):
        own = [change for change in replacements if os.path.realpath(change.path) == _locate(place)]
        rivals = _find_rivals(project, place, own, told) if len(warnings) < most else {}
        if rivals:
            told += [_name_warning(root, place) for root in rivals]
            session.note("shared-lines", "\n".join(told))
            warnings.append(_describe(place, sorted(rivals.values())))
    return "\n".join(warnings)


def _swap_unseen_edits(session: AgentSession, places: list[Place]) -> list[Place]:
    """Notes the edits whose text the call does not show, and returns those of the last call, which are now on disk."""
    noted = session.recall("unseen-edits")
    lines = "\n".join(f"{place.root}\t{place.relative}" for place in places)
    if lines != noted:
        session.note("unseen-edits", lines)
    pairs = (line.partition("\t") for line in noted.splitlines())
    return [Place(zone="worktree", root=root, relative=relative) for root, _, relative in pairs]


def _locate(place: Place) -> str:
    return os.path.join(place.root, place.relative)


def _name_warning(other_root: str, place: Place) -> str:
    return ascii([other_root, place.relative])


def _describe(place: Place, names: list[str]) -> str:
    subject = f"The worktree {names[0]} changes" if len(names) == 1 else f"The worktrees {some(names, 3)} change"
    warning = (
        f"{subject} the same lines of {place.relative} as you do, so whoever lands later may get a conflict. "
        f"To agree on it: git repo inbox send {shell_word(names[0])} TEXT"
    )
    return excerpt(one_line(warning), _LONGEST_WARNING)


def _find_rivals(project: Project, place: Place, replacements: list[Replacement], told: list[str]) -> dict[str, str]:
    """Finds the worktrees that change the same lines of the file, and returns their names by their roots."""
    repo = project.repo
    label = registry.label_of(repo.at(place.root).git_dir)
    on_disk = read_on_disk(_locate(place))
    edited = apply_replacements(on_disk, replacements)
    if not (label and edited):
        return {}
    base = read_committed(project, label.base, place.relative)
    if base is None or edited == base:
        return {}

    rivals = {}
    for copy in file_copies.list_changed(project, place.relative, place.root, base):
        if _name_warning(copy.root, place) in told or not _comes_close(project, place, copy, edited):
            continue
        theirs = read_on_disk(f"{copy.root}/{place.relative}")
        other = registry.label_of(repo.at(copy.root).git_dir)
        if not other or other.onto != label.onto or theirs in ("", on_disk, base):
            continue
        if _collides(project, place, other, theirs, edited, base):
            rivals[copy.root] = other.name
    return {} if rivals and not base and Places(project).is_ignored(place) else rivals


def _comes_close(project: Project, place: Place, copy: ChangedCopy, ours: str) -> bool:
    """Tells, without reading the other copy, whether our changes to its base reach into its stretch."""
    our_stretch = _find_our_stretch(project, copy.base, place.relative, ours)
    return our_stretch is None or _overlap(our_stretch, copy.stretch)


@lru_cache(maxsize=16)
def _find_our_stretch(project: Project, commit: str, path: str, ours: str) -> range | None:
    base = read_committed(project, commit, path)
    return find_changed_stretch(base, ours) if base else None


def _collides(project: Project, place: Place, other: Label, theirs: str, ours: str, our_base: str) -> bool:
    their_base = read_committed(project, other.base, place.relative)
    if their_base is None or not may_share_lines(their_base, theirs, ours):
        return False
    # After a plain `git rebase` a worktree holds changes from its target that its label does not know of.
    tip = project.onto(other.onto).default_or_upstream_tip()
    landed = read_committed(project, tip, place.relative) if tip else None
    return share_lines(their_base, theirs, ours, [our_base, their_base if landed is None else landed])


def apply_replacements(text: str, replacements: Sequence[Replacement]) -> str:
    """Returns the text as an edit will leave it. A part that is not found changes nothing."""
    for replacement in replacements:
        new = replacement.new.replace("\r\n", "\n")
        text = text.replace(replacement.old.replace("\r\n", "\n"), new, 1) if replacement.old else new
    return text


def may_share_lines(base: str, theirs: str, ours: str) -> bool:
    """Tells, without a diff, whether the stretches from each side's first change to its last one overlap."""
    if base in (theirs, ours) or theirs == ours:
        return False
    return not base or _overlap(find_changed_stretch(base, theirs), find_changed_stretch(base, ours))


def share_lines(base: str, theirs: str, ours: str, inherited: Sequence[str] = ()) -> bool:
    """Tells whether both sides change a line of `base`, or both make the file.

    Lines that one of the `inherited` versions changes too are neither side's own work. Two additions at one place
    share no line, and a landing's rules merge most of them.
    """
    if not base:
        return not any(inherited)
    foreign = [change.old for version in inherited for change in line_diffs.diff_lines(base, version)]
    our_lines = [change.old for change in line_diffs.diff_lines(base, ours)]
    return any(
        any(_overlap(change.old, lines) for lines in our_lines)
        and not any(_overlap(change.old, lines) for lines in foreign)
        for change in line_diffs.diff_lines(base, theirs)
    )


def _overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop
