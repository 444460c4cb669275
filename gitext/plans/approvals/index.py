"""Finds records by their plan, which notes cannot do. Only the notes that changed are read again."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from gitext.git.diffs import files_holding
from gitext.git.repository import Repository
from gitext.project.cache import Index
from gitext.project.records import notes

APPROVALS = "refs/notes/repo/approvals"
LANDINGS = "refs/notes/repo/landings"


def follow_notes(index: Index, repo: Repository, ref: str, read: Callable[[set[str]], Mapping[str, Any]]) -> None:
    """Brings the index up to a notes ref. `read` gets the subjects whose notes changed, and returns their rows."""
    index.follow(repo, repo.resolve(ref), lambda files: read(set(notes.by_subject(repo, files))), _files_with_a_plan)


def subjects_with_a_plan(repo: Repository, ref: str) -> set[str]:
    """Returns the subjects whose notes mention a plan."""
    tip = repo.resolve(ref)
    return set(notes.by_subject(repo, _files_with_a_plan(repo, tip))) if tip else set()


def _files_with_a_plan(repo: Repository, tip: str) -> dict[str, str]:
    """Lists the notes that mention a plan, without their blobs. Most landings have none, and need not be read."""
    return {name.partition(":")[2]: "" for name in files_holding(repo, [tip], b'"plan"')}
