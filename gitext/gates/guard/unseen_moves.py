"""Finds moves of the default branch that the guard never saw, such as libgit2's or those made with hooks off.

The guard logs each move that it lets pass as `OLD NEW REF`. Where one line does not start at the end of the one
before, the branch moved unseen.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from gitext import files
from gitext.gates.guard.facts import Move
from gitext.gates.guard.journal import move_line, parse_move
from gitext.git import history
from gitext.git.refs import RefUpdate
from gitext.project.project import Project


def unguarded_move(project: Project) -> RefUpdate | None:
    """Finds the latest unseen move that the rule would have refused, since the tip was last accepted."""
    return next((gap for gap in reversed(list(_find_gaps(project))) if _breaks_the_rule(project, gap)), None)


def accept_current_tip(project: Project) -> None:
    """Starts the log afresh from where the default branch is now."""
    tip = project.default_tip()
    start = move_line(project, RefUpdate(ref=project.default_ref, old=tip, new=tip)) if tip else b""
    files.write_atomically(_path(project), start)


def log_allowed(project: Project, update: RefUpdate) -> None:
    os.makedirs(project.state("guard"), exist_ok=True)
    with open(_path(project), "ab") as log:
        log.write(move_line(project, update))


def _find_gaps(project: Project) -> Iterator[RefUpdate]:
    """Yields the moves that the log lacks, oldest first."""
    logged = filter(None, map(parse_move, files.read_line(_path(project)).split("\n")))
    moves = [move for move in logged if move.ref == project.default_ref]
    starts = [*(move.old for move in moves[1:]), project.default_tip()]
    for move, next_start in zip(moves, starts, strict=False):
        if next_start == move.new:
            continue
        # The guard logs a move before git makes it, and another hook or a crash can still stop it.
        if next_start != move.old or move.new in history.former_values(project.repo, move.ref):
            yield RefUpdate(ref=move.ref, old=move.new, new=next_start)


def _breaks_the_rule(project: Project, gap: RefUpdate) -> bool:
    if not all(project.repo.resolve(f"{commit}^{{commit}}") for commit in (gap.old, gap.new) if commit):
        return False
    move = Move(project, gap)
    # What the branch has since moved on from, and the upstream has accepted, is past mending here.
    is_history = gap.new and gap.new != project.default_tip() and move.is_published(gap.new)
    return not is_history and move.judge() is not None


def _path(project: Project) -> str:
    return project.state("guard", "allowed")
