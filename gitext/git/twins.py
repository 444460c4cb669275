"""Finds the commits whose change the other side of a fork has made too."""

from __future__ import annotations

from gitext.git import history, merging, picking
from gitext.git.history import Commit, Divergence
from gitext.git.repository import Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def made_there_too(repo: Repository, fork: Divergence, ours: Collection[str]) -> set[str]:
    """Those of `ours`, which are on the fork's second side, that have a twin on its first.

    An equal patch id is only a lead, as it ignores white space and where in a file a change is. A twin counts once, or
    a change that was made, reverted and made again would leave only its revert.
    """
    leads = set(fork.equal_in_second).intersection(ours)
    if not leads:
        return set()
    commits = history.commits(repo, [*fork.equal_in_first, *leads], [], "--no-walk=unsorted")
    by_id = {commit.id: commit for commit in commits}
    theirs = [by_id[commit] for commit in fork.equal_in_first]
    found = set()
    for commit in (by_id[commit] for commit in fork.equal_in_second if commit in leads):
        likeliest = sorted(theirs, key=lambda other: other.message != commit.message)
        if twin := next((other for other in likeliest if _holds(repo, other, commit)), None):
            theirs.remove(twin)
            found.add(commit.id)
    return found


def _holds(repo: Repository, other: Commit, commit: Commit) -> bool:
    if other.tree == commit.tree:
        return True
    picked = merging.merge(repo, picking.throwaway(repo, other.tree, *commit.parents[:1]), commit.id, drivers=False)
    return not picked.conflicts and picked.tree == other.tree
