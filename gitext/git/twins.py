"""Finds the commits whose change the other side of a fork has made too, and has not taken back."""

from __future__ import annotations

from gitext.git import changes, history, merging, picking
from gitext.git.history import Commit, Divergence
from gitext.git.repository import Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def made_there_too(repo: Repository, fork: Divergence, ours: Collection[str], there: str) -> set[str]:
    """Those of `ours`, which are on the fork's second side, that have a twin in force at `there`, its first side.

    A twin stays in force when its lines are edited further or its files are moved, and ends when any part of it
    is reverted. The later commits that touch the files of a reverted one must follow it again, so their twins do not
    count either.
    """
    twin_of = pairs(repo, fork, ours)
    paths = {commit: {change.path for change in changes.in_commits(repo, [commit.id])} for commit in twin_of}
    found: set[str] = set()
    reverted_paths: set[str] = set()
    for commit in twin_of:
        last = next((other for other in reversed(twin_of) if paths[other] & paths[commit]), commit)
        if paths[commit] & reverted_paths or _is_reverted(repo, commit, twin_of, twin_of[last], there):
            reverted_paths |= paths[commit]
        else:
            found.add(commit.id)
    return found


def pairs(repo: Repository, fork: Divergence, ours: Collection[str]) -> dict[Commit, Commit]:
    """Each commit with its twin, oldest first.

    An equal patch id is only a lead, as it ignores white space and where in a file a change is. A twin counts once, or
    a change that was made, reverted and made again would leave only its revert.
    """
    leads = set(fork.equal_in_second).intersection(ours)
    if not leads:
        return {}
    commits = history.commits(repo, [*fork.equal_in_first, *leads], [], "--no-walk=unsorted")
    by_id = {commit.id: commit for commit in commits}
    theirs = [by_id[commit] for commit in fork.equal_in_first]
    twin_of = {}
    for commit in (by_id[commit] for commit in fork.equal_in_second if commit in leads):
        likeliest = sorted(theirs, key=lambda other: other.message != commit.message)
        if twin := next((other for other in likeliest if _holds(repo, other.tree, commit)), None):
            theirs.remove(twin)
            twin_of[commit] = twin
    return twin_of


def _is_reverted(
    repo: Repository, commit: Commit, twin_of: dict[Commit, Commit], last_twin: Commit, there: str
) -> bool:
    """`last_twin` is the twin of the branch's last commit in the same files, which may itself have undone this one."""
    twin, tree = twin_of[commit], repo.tree_of(there)
    if tree == twin.tree:
        return False
    picked = _picked(repo, tree, commit)
    if not picked.conflicts and picked.tree == tree:
        return False
    # A file that was added and has since been moved is missing from its first place, and yet is still there.
    moved = _moved_files(repo, twin.tree, tree)
    lacking = _lacking(repo, tree, picked) - moved
    if lacking and lacking - _lacking(repo, last_twin.tree, _picked(repo, last_twin.tree, commit)):
        return True
    from gitext.git import patches

    # The lines were edited since, so only the history can tell a revert from further work.
    twins = {other.id for other in twin_of.values()}
    since = [other for other in history.commit_ids(repo, [there], [twin.id], "--no-merges") if other not in twins]
    return patches.is_undone_by(repo, twin.id, since, ignored=moved)


def _moved_files(repo: Repository, old: str, new: str) -> set[str]:
    """Their former paths. Git gives each rename as three fields: a score, and the two paths."""
    renames = repo.run("diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status", old, new)
    return set(renames.fields[1::3])


def _holds(repo: Repository, tree: str, commit: Commit) -> bool:
    if tree == commit.tree:
        return True
    picked = _picked(repo, tree, commit)
    return not picked.conflicts and picked.tree == tree


def _picked(repo: Repository, tree: str, commit: Commit) -> merging.Merge:
    return merging.merge(repo, picking.throwaway(repo, tree, *commit.parents[:1]), commit.id, drivers=False)


def _lacking(repo: Repository, tree: str, picked: merging.Merge) -> set[str]:
    """The files that the pick changed without a conflict, and in which the tree therefore lacks the change."""
    return set(history.changed_paths(repo, tree, picked.tree)).difference(picked.conflicts)
