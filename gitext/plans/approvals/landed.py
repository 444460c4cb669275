"""Which plans have landed, and whether a branch holds their commits."""

from __future__ import annotations

from typing import Any

from gitext.git import history, remotes
from gitext.plans.approvals import index
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord

Part = tuple[str, int | None]
"""A plan's id, with the phase or slice if only that is meant."""


def landings(project: Project) -> dict[Part, list[str]]:
    """Returns the commits that each part landed as. A replay adds one, and any of them will do."""
    parts: dict[Part, list[str]] = _indexed(project)["parts"]
    return parts


def proposals_of(project: Project, tree: str) -> list[str]:
    """Returns the commits with this content that were proposed for a plan."""
    return list(_indexed(project)["proposals"].get(tree, ()))


def subjects_for(project: Project, plan_id: str) -> set[str]:
    """Returns the commits that may hold a landing or a proposal of the plan."""
    kept = _indexed(project)
    own = (commits for part, commits in kept["parts"].items() if part[0] == plan_id)
    return {commit for commits in (*own, *kept["proposals"].values()) for commit in commits}


def _indexed(project: Project) -> dict[str, Any]:
    tip = project.repo.resolve(index.LANDINGS)
    kept = index.load(project, "landings")
    if not (kept and index.can_follow(project.repo, kept["tip"], tip)):
        kept = {"tip": None, "parts": {}, "proposals": {}}
    if kept["tip"] != tip:
        changed = index.changed_subjects(project.repo, kept["tip"], tip)
        parts = {part: [it for it in commits if it not in changed] for part, commits in kept["parts"].items()}
        for record in store.read_many(project, LandingRecord, changed):
            if record.plan and record.proposed:
                kept["proposals"].setdefault(record.checked_tree, []).append(record.subject)
            elif record.plan:
                parts.setdefault((record.plan, record.phase), []).append(record.subject)
        kept |= {"tip": tip, "parts": {part: commits for part, commits in parts.items() if commits}}
        index.save(project, "landings", kept)
    return kept


def find_absent_parts(project: Project, tip: str | None) -> set[Part]:
    """Returns the parts that have landed somewhere, and whose commits `tip` does not reach."""
    repo = project.repo
    key = (repo.resolve(index.LANDINGS), tip)
    if key[0] is None:
        return set()
    kept = index.load(project, "absent")
    if kept.get("key") == key:
        return set(kept["parts"])
    landed = landings(project)
    reached = _select_reachable(project, {commit for commits in landed.values() for commit in commits}, tip)
    parts = {part for part, commits in landed.items() if reached.isdisjoint(commits)}
    # A plan that landed as a whole needs no proof for each phase.
    parts = {part for part in parts if (part[0], None) in parts or (part[0], None) not in landed}
    # In a shallow clone the answer changes with the depth.
    if not (parts and _is_shallow(project)):
        index.save(project, "absent", {"key": key, "parts": list(parts)})
    return parts


def _select_reachable(project: Project, commits: set[str], tip: str | None) -> set[str]:
    here = [commit for commit in commits if project.repo.find(f"{commit}^{{commit}}")] if tip else []
    return set(here).difference(history.commit_ids(project.repo, here, [tip])) if here and tip else set()


def _is_shallow(project: Project) -> bool:
    return bool(remotes.shallow_boundary(project.repo))
