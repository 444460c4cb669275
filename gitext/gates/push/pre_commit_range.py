"""Rebuilds a line of a push from the range that pre-commit and prek pass on in its place."""

from __future__ import annotations

from gitext.git import history
from gitext.git.push_updates import commit_of
from gitext.git.refs import HEADS, TAGS, RefUpdate
from gitext.project.project import Project

# `pre-commit run --from-ref A --to-ref B` names no ref, and no branch can have this name.
_NO_BRANCH = HEADS + "HEAD"


def rebuild_update(
    project: Project, remote: str, *, ref: str | None, start: str | None, end: str | None
) -> RefUpdate | None:
    """Rebuilds the update of `ref`. `start` is the remote's tip, or else only where the new commits branch off."""
    repo = project.repo
    old, new = commit_of(repo, start), commit_of(repo, end)
    if new is None:
        return None
    ref = ref or _NO_BRANCH
    if ref.startswith(TAGS):
        # A tag that moves forward cannot be told from a new one.
        return RefUpdate(ref=ref, old=None if old and history.is_ancestor(repo, old, new) else old, new=new)
    tracked = repo.resolve(f"refs/remotes/{remote}/{ref.removeprefix(HEADS)}")
    if tracked and not (old and history.is_ancestor(repo, tracked, old)):
        old = tracked
    return RefUpdate(ref=ref, old=old, new=new)
