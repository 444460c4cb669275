"""Judges a tool call before it runs, whichever host makes it."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitext.agents import tool_rules
from gitext.agents.places import Places
from gitext.agents.shell.model import Effect, ForgeMerge, GitCall, GitextCall, Read, Write, resolve_path
from gitext.agents.tool_rules import Place, Role
from gitext.errors import Refusal
from gitext.git.command_line import Options
from gitext.project.project import Project
from gitext.value import Value

_SHELL_VARIABLES = ("HOME", "TMPDIR", "XDG_CONFIG_HOME")


class ToolVerdict(Value):
    """Why a call is refused, or else what it will change."""

    refusal: Refusal | None = None
    edited: tuple[str, ...] = ()
    """The repository's files that an allowed call writes, relative to their checkout."""
    checkouts: tuple[str, ...] = ()
    """The roots of the checkouts in which an allowed call writes or commits."""
    written: tuple[Place, ...] = ()
    """Where the `edited` files are."""
    changed_worktrees: tuple[str, ...] = ()
    """The roots of the linked worktrees whose files or branch it changes."""
    disturbed_worktrees: tuple[str, ...] = ()
    """The roots of the linked worktrees that it finishes, updates, moves or removes, which is no work of its own."""
    hints: tuple[str, ...] = ()
    """The kinds of raw command in it for which gitext has one of its own."""


def judge_reads(project: Project, reads: Sequence[Read]) -> Refusal | None:
    if not reads:
        return None
    from gitext.agents import read_rules

    return read_rules.judge_reads(project, Places(project), reads)


def judge_edit(project: Project, paths: Sequence[str], folder: str, *, role: Role | None = None) -> ToolVerdict:
    writes = [Write(path=os.path.join(folder, os.path.expanduser(path))) for path in paths]
    return _judge_effects(Places(project, role), writes)


def judge_command(project: Project, line: str, folder: str, *, role: Role | None = None) -> ToolVerdict:
    # An edit does not need tree-sitter, which takes a fifth of this hook's time to import.
    from gitext.agents.shell.interpreter import find_effects

    places = Places(project, role)
    variables = {name: os.environ[name] for name in _SHELL_VARIABLES if name in os.environ}
    effects = find_effects(line, folder, variables, places)
    verdict = _judge_effects(places, effects)
    if refusal := verdict.refusal or _judge_what_is_shown(project, places, effects):
        return ToolVerdict(refusal=refusal)
    if not any(map(_may_earn_hint, effects)):
        return verdict
    from gitext.agents import hints

    return verdict.replace(hints=hints.find_kinds(effects, places))


def _judge_what_is_shown(project: Project, places: Places, effects: Sequence[Effect]) -> Refusal | None:
    for effect in effects:
        if isinstance(effect, GitextCall) and "env" in effect.arguments:
            from gitext.agents import read_rules

            if refusal := read_rules.judge_env_command(project, places, effect):
                return refusal
    return judge_reads(project, [effect for effect in effects if isinstance(effect, Read)])


def _may_earn_hint(effect: Effect) -> bool:
    return isinstance(effect, ForgeMerge) or (isinstance(effect, GitCall) and effect.command in ("worktree", "merge"))


def _judge_effects(places: Places, effects: Sequence[Effect]) -> ToolVerdict:
    edited, committed_in, changed_by_git = [], [], []
    disturbed: list[Place] = []
    for effect in effects:
        if isinstance(effect, Write):
            refusal = tool_rules.judge_write(effect, places)
            edited.append(places.place(effect.path))
        elif isinstance(effect, GitCall):
            from gitext.agents.git_rules import MAKE_COMMITS, changes_work, judge_git

            refusal = judge_git(effect, places)
            if effect.command in MAKE_COMMITS and effect.work_tree:
                committed_in.append(places.place(effect.work_tree))
            if effect.work_tree and not refusal and changes_work(effect, places):
                changed_by_git.append(places.place(effect.work_tree))
            if path := _find_moved_worktree(effect):
                disturbed.append(places.place(path))
        elif isinstance(effect, GitextCall):
            refusal = tool_rules.judge_gitext(effect, places)
            disturbed += map(places.place, effect.disturbed)
        else:
            continue
        if refusal:
            return ToolVerdict(refusal=refusal)
    changed = [*edited, *changed_by_git]
    zones = ("main-checkout", "worktree")
    return ToolVerdict(
        edited=tuple(dict.fromkeys(place.relative for place in edited if place.zone in zones)),
        checkouts=tuple(dict.fromkeys(place.root for place in [*edited, *committed_in] if place.zone in zones)),
        written=tuple(dict.fromkeys(place for place in edited if place.zone in zones)),
        changed_worktrees=tuple(dict.fromkeys(place.root for place in changed if place.zone == "worktree")),
        disturbed_worktrees=tuple(place.root for place in disturbed if place.zone == "worktree"),
    )


def _find_moved_worktree(git: GitCall) -> str | None:
    """Returns the path that `git worktree remove` or `git worktree move` takes away."""
    operands = Options(git.arguments).all_operands if git.command == "worktree" else []
    return resolve_path(git.folder, operands[1]) if len(operands) > 1 and operands[0] in ("remove", "move") else None
