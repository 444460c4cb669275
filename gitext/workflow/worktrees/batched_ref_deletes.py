"""Lets clean-ups that wait for one another delete their branches in one transaction.

Deleting a ref locks all packed refs, and git would wait for that by sleeping. So they take turns, and whoever has the
turn makes everyone's moves.
"""

from __future__ import annotations

from gitext import files, locks
from gitext.git import refs
from gitext.git.process import GitError
from gitext.git.refs import RefUpdate
from gitext.project import state_files
from gitext.project.project import Project
from gitext.value import Value

_REASON = "gitext: clean up a worktree"


class _WantedMoves(Value):
    moves: tuple[RefUpdate, ...]


def swap(project: Project, key: str, moves: list[RefUpdate]) -> None:
    """Makes all the moves or none.

    The first must create a ref that nobody else would. That ref shows that the moves are made, whichever process made
    them.
    """
    request = project.state("joint-moves", key)
    state_files.save(request, _WantedMoves(moves=tuple(moves)))
    with locks.Lock(request), project.lock("deleting-refs").to_spare_work():
        files.remove(request)
        if _is_done(project, moves) or _swap_with_others(project, moves):
            return
        try:
            refs.swap(project.repo, moves, _REASON)
        except GitError:
            # The git of a killed run may have got there first.
            if not _is_done(project, moves):
                raise


def _swap_with_others(project: Project, own: list[RefUpdate]) -> bool:
    """Makes `own` and every waiting clean-up's moves at once. Returns False if none waits or the transaction fails."""
    others: list[RefUpdate] = []
    for key in files.names_in(project.state("joint-moves")):
        request = project.state("joint-moves", key)
        # Only the living still want their moves. Each request is tried once, and after a failure its owner goes alone.
        if not key.startswith("."):
            wanted = state_files.load(request, _WantedMoves) if locks.is_held(request) else None
            files.remove(request)
            others += wanted.moves if wanted else ()
    try:
        if others:
            refs.swap(project.repo, [*own, *others], _REASON)
    except GitError:
        return False
    return bool(others)


def _is_done(project: Project, moves: list[RefUpdate]) -> bool:
    return bool(project.repo.resolve(moves[0].ref))
