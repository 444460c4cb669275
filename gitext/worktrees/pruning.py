"""Cleans up the worktrees that have nothing left to do."""

from __future__ import annotations

import time

from gitext.errors import GitextError
from gitext.git import refs
from gitext.project import Project
from gitext.records.kinds import LandingRecord
from gitext.value import Value
from gitext.worktrees import own_work, registry, removing, trash
from gitext.worktrees.registry import Worktree


class StaleWorktree(Value):
    name: str
    path: str
    reason: str


class Pruned(Value):
    removed: tuple[StaleWorktree, ...]
    kept: dict[str, str]
    """Why each other worktree stays."""


def stale(project: Project) -> list[StaleWorktree]:
    return list(prune(project, dry_run=True, offline=True).removed)


def prune(project: Project, *, dry_run: bool = False, offline: bool = False) -> Pruned:
    project = project.from_home()
    if not dry_run:
        for name in {entry.name for entry in trash.entries(project) if entry.state != "kept"}:
            with registry.lock(project, name):
                trash.complete(project, name)
        trash.empty_old(project)
    merges = () if offline else _ask_the_forge(project, dry_run)
    removed, kept = [], {}
    for listed in registry.managed(project):
        with registry.lock(project, listed.name):
            worktree = registry.find(project, listed.name)
            if worktree is None:
                continue
            if reason := _reason_to_keep(project, worktree, merges):
                kept[worktree.name] = reason
                continue
            reason = "its work has landed" if worktree.checkout.exists else "its folder is gone"
            removing.take_away(project, worktree, dry_run=dry_run)
            removed.append(StaleWorktree(name=worktree.name, path=worktree.path, reason=reason))
    return Pruned(removed=tuple(removed), kept=kept)


def _ask_the_forge(project: Project, dry_run: bool) -> tuple[LandingRecord, ...]:
    branches = filter(None, (worktree.checkout.branch for worktree in registry.managed(project)))
    tips = {branch: tip for branch in branches if (tip := project.repo.resolve(refs.HEADS + branch))}
    try:
        if tips and project.gate_config().workflow == "pull-request":
            from gitext.worktrees import merged_work

            return merged_work.note_merges(project, tips, dry_run=dry_run)
    except GitextError as error:
        project.listener.warn(f"Only what is known here was pruned. {error.message}")
    return ()


def _reason_to_keep(project: Project, worktree: Worktree, merges: tuple[LandingRecord, ...]) -> str | None:
    if reason := removing.reason_to_stay(project, worktree):
        return reason
    if not worktree.checkout.exists:
        return None
    branch, tip = worktree.checkout.branch, project.repo.resolve(worktree.checkout.head)
    if branch is None:
        return "its HEAD is detached"
    if not (tip and own_work.has_landed(project, branch, tip, worktree.label, merges)):
        return "it has unlanded commits"
    is_new = time.time() - worktree.label.created < trash.DAYS * 86400
    # Whoever was just given this worktree may still be reading.
    return "it is new, with no commits yet" if is_new and tip == worktree.label.base else None
