"""Holds the rules by which a landing and an update both put one commit on a new parent."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitext.git import cherry_pick
from gitext.git.cherry_pick import Merge
from gitext.git.history import Commit
from gitext.git.repository import Repository
from gitext.workflow.conflicts.resolver import Resolved

Resolve = Callable[[Merge, str | None, str, str], Resolved]
"""Settles a merge's conflicts, given its base, the landed side and the arriving one."""


def is_in_place(commit: Commit, tip: str, other_parents: Sequence[str] = ()) -> bool:
    """Says whether the commit sits on `tip` already, and so keeps its id."""
    return commit.parents == (tip, *other_parents)


def pick(repo: Repository, onto: str, commit: Commit, resolve: Resolve, *, forks_from_onto: bool = False) -> Resolved:
    """Applies a commit's change to a tree or a commit, and gives any conflict to `resolve`.

    If the commit's parent is in the history of `onto`, that is its merge base anyway, which saves a process.
    """
    if forks_from_onto:
        merged = cherry_pick.merge_commits(repo, onto, commit.id)
    else:
        merged = cherry_pick.pick(repo, onto, commit)
    if not merged.conflicts:
        return Resolved(tree=merged.tree, conflicts=())
    return resolve(merged, next(iter(commit.parents), None), onto, commit.id)


def survives(repo: Repository, commit: Commit, tip: str, tree: str) -> bool:
    """Says whether a commit whose pick onto `tip` gave `tree` gets a copy.

    As in a rebase, a commit that was empty on purpose stays and one that became empty goes.
    """
    return tree != repo.tree_of(tip) or cherry_pick.is_empty(repo, commit)
