"""Keeps commits that would otherwise be left to a reflog alone, under refs that never expire."""

from __future__ import annotations

from gitext.git import refs
from gitext.git.process import GitError
from gitext.project.project import Project


def ref_for(commit: str) -> str:
    """Names the ref that would keep the commit."""
    return refs.local_only_ref("kept", commit[:12])


def keep(project: Project, commit: str) -> str:
    """Keeps the commit, and returns the ref that now holds it."""
    ref = ref_for(commit)
    try:
        refs.swap(project.repo, [refs.RefUpdate(ref=ref, old=project.repo.resolve(ref), new=commit)], "gitext: keep")
    except GitError:
        # Another command may have kept it at the same moment.
        if project.repo.resolve(ref) != commit:
            raise
    return ref
