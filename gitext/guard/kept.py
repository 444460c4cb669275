"""Keeps commits that a move of the default branch would otherwise leave to the reflog alone."""

from __future__ import annotations

from gitext.git import refs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.project import Project

PREFIX = "refs/gitext/kept/"


def keep(project: Project, commit: str) -> str:
    """The ref that now holds the commit."""
    ref = PREFIX + commit[:12]
    refs.swap(project.repo, [refs.RefUpdate(ref=ref, old=project.repo.resolve(ref), new=commit)], "gitext: keep")
    return ref
