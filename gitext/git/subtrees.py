"""Recognises the commits that `git subtree` brought in from another project."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gitext.git import history
from gitext.git.history import Commit
from gitext.git.repository import Repository
from gitext.value import Value

_MAINLINE = "git-subtree-mainline: "


class Subtrees(Value):
    """What `git subtree` brought in: merges whose other side is another project's history, or its squash."""

    merges: Mapping[str, tuple[str, ...]]
    """Each merge that takes in a subtree, with those of its parents that are the subtree's."""
    imported: frozenset[str]
    """The commits behind those parents. Their trees are the other project's, with no folder around them."""


def find_subtrees(repo: Repository, commits: Sequence[Commit]) -> Subtrees:
    """Finds the subtree merges among the commits, which must come parents first, and what they import."""
    by_id = {commit.id: commit for commit in commits}
    sides = [(commit.id, parent) for commit in commits for parent in commit.parents[1:] if parent in by_id]
    squashes = _find_subtree_squashes(commits, {side for _, side in sides})
    histories = _find_unsquashed_subtrees(repo, [(merge, side) for merge, side in sides if side not in squashes])
    merges: dict[str, tuple[str, ...]] = {}
    for merge, side in sides:
        if side in squashes or side in histories:
            merges[merge] = (*merges.get(merge, ()), side)
    imported = squashes.union(history.commit_ids(repo, histories) if histories else ())
    return Subtrees(merges=merges, imported=frozenset(imported.intersection(by_id)))


def without_subtree_commits(repo: Repository, commits: Sequence[Commit]) -> list[Commit]:
    """Keeps the commits that were written in this project, and so answer to its rules."""
    imported = find_subtrees(repo, commits).imported
    return [commit for commit in commits if commit.id not in imported]


def moved_subtree_message(merge: Commit, message: str, parent: str) -> str:
    """Rewrites a merge's message for a copy on another parent, which `git subtree split` looks up there."""
    return message.replace(f"{_MAINLINE}{merge.parents[0]}", f"{_MAINLINE}{parent}")


def _find_subtree_squashes(commits: Sequence[Commit], sides: set[str]) -> set[str]:
    """Finds the squashes that merges take in, and those below them. One that a rebase flattened is neither."""
    found, reached = set(), set(sides)
    for commit in reversed(commits):
        if commit.id in reached and _is_subtree_squash(commit):
            found.add(commit.id)
            reached.update(commit.parents)
    return found


def _is_subtree_squash(commit: Commit) -> bool:
    trailers = ("\ngit-subtree-dir: ", "\ngit-subtree-split: ")
    return commit.message.startswith("Squashed '") and all(trailer in commit.message for trailer in trailers)


def _find_unsquashed_subtrees(repo: Repository, sides: Sequence[tuple[str, str]]) -> list[str]:
    """Takes pairs of a merge and a side parent, and returns the parents whose history `git subtree add` once joined.

    Only that first merge is marked. A later `subtree pull` is a plain merge, whose other side shares history with what
    was added, and none with the project that it was added to.
    """
    if not sides:
        return []
    marked = history.commits(repo, [merge for merge, _ in sides], (), "--merges", f"--grep=^{_MAINLINE}")
    return [side for _, side in sides if any(_is_joined_by(repo, addition, side) for addition in marked)]


def _is_joined_by(repo: Repository, addition: Commit, side: str) -> bool:
    mainline, *added = addition.parents
    is_related = any(history.merge_base(repo, side, parent) for parent in added)
    return is_related and not history.merge_base(repo, side, mainline)
