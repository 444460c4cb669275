"""Finds records by their plan, which notes cannot do. Only the notes that changed are read again."""

from __future__ import annotations

import marshal
from typing import Any

from gitext.git import history
from gitext.git.diffs import files_holding
from gitext.git.repository import Repository
from gitext.project.project import Project
from gitext.project.records import notes

# `records.model` has this too, and would bring json into a listing that the cache answers.
APPROVALS = "refs/notes/repo/approvals"
LANDINGS = "refs/notes/repo/landings"


def load(project: Project, name: str) -> dict[str, Any]:
    """Plain data in one piece, as the cache's own way with Values is too slow for thousands."""
    kept: dict[str, Any] = marshal.loads(project.cache.get("plan-index", name.encode()) or marshal.dumps({}))
    return kept


def save(project: Project, name: str, kept: dict[str, Any]) -> None:
    project.cache.put("plan-index", name.encode(), marshal.dumps(kept))


def can_follow(repo: Repository, old: str | None, new: str | None) -> bool:
    """Whether what was worked out at one tip of a notes ref can be brought up to another."""
    return old == new or bool(old and new and repo.find(old))


def changed_subjects(repo: Repository, old: str | None, new: str | None) -> set[str]:
    """The subjects whose notes differ. From scratch, those whose notes mention a plan."""
    if new is None or old == new:
        return set()

    if old is None:
        paths = (name.partition(":")[2] for name in files_holding(repo, [new], b'"plan"'))
        return set(notes.by_subject(repo, dict.fromkeys(paths, "")))
    difference = history.difference(repo, old, new)
    return set(notes.by_subject(repo, difference.first | difference.second))
