"""Which plans have landed, and whether a branch holds their commits."""

from __future__ import annotations

from typing import Any, NamedTuple

from gitext.git import history, remotes
from gitext.plans.approvals import index
from gitext.project.cache import Index
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord

Part = tuple[str, int | None]
"""A plan's id, with the phase or slice if only that is meant."""


class _Landing(NamedTuple):
    """A landing or a proposal of a plan, as the index holds it."""

    commit: str
    plan: str
    phase: int | None
    proposed_tree: str | None
    """The tree that was checked, if this is only a proposal."""
    onto: str | None


def landings(project: Project) -> dict[Part, list[str]]:
    """Returns the commits that each part landed as, on the default branch or on the view's own target.

    A replay adds one, and any of them will do.
    """
    parts: dict[Part, list[str]] = {}
    for landing in _read_index(project):
        if landing.proposed_tree is None and landing.onto in (None, project.target):
            parts.setdefault((landing.plan, landing.phase), []).append(landing.commit)
    return parts


def proposals_of(project: Project, tree: str) -> list[str]:
    """Returns the commits with this content that were proposed for a plan."""
    return [landing.commit for landing in _read_index(project) if landing.proposed_tree == tree]


def subjects_for(project: Project, plan_id: str) -> set[str]:
    """Returns the commits that may hold a landing or a proposal of the plan."""
    return {landing.commit for landing in _read_index(project) if landing.plan == plan_id or landing.proposed_tree}


def _read_index(project: Project) -> list[_Landing]:
    """Lists each landing and proposal of a plan."""

    def read(commits: set[str]) -> dict[str, Any]:
        rows: dict[str, Any] = {}
        for record in store.read_many(project, LandingRecord, commits):
            if record.plan:
                tree = record.checked_tree if record.proposed else None
                rows.setdefault(record.subject, []).append((record.plan, record.phase, tree, record.onto))
        return dict.fromkeys(commits) | rows

    kept = Index(project.cache, "plan-landings")
    index.follow_notes(kept, project.repo, index.LANDINGS, read)
    kept.save()
    return [_Landing(commit, *fields) for commit, row in kept.rows.items() for fields in row]


def find_absent_parts(project: Project, tip: str | None) -> set[Part]:
    """Returns the parts that have landed somewhere, and whose commits `tip` does not reach."""
    repo = project.repo
    key = (repo.resolve(index.LANDINGS), tip, project.target)
    if key[0] is None:
        return set()
    known_key, known_parts = project.cache.get("absent-parts", b"latest") or (None, ())
    if known_key == key:
        return set(known_parts)
    landed = landings(project)
    reached = _select_reachable(project, {commit for commits in landed.values() for commit in commits}, tip)
    parts = {part for part, commits in landed.items() if reached.isdisjoint(commits)}
    # A plan that landed as a whole needs no proof for each phase.
    parts = {part for part in parts if (part[0], None) in parts or (part[0], None) not in landed}
    # In a shallow clone the answer changes with the depth.
    if not (parts and _is_shallow(project)):
        project.cache.put("absent-parts", b"latest", (key, tuple(parts)))
    return parts


def _select_reachable(project: Project, commits: set[str], tip: str | None) -> set[str]:
    here = [commit for commit in commits if project.repo.find(f"{commit}^{{commit}}")] if tip else []
    return set(here).difference(history.commit_ids(project.repo, here, [tip])) if here and tip else set()


def _is_shallow(project: Project) -> bool:
    return bool(remotes.shallow_boundary(project.repo))
