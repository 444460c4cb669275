"""Cleans up the worktrees that have nothing left to do."""

from __future__ import annotations

import time

from gitext import parallel
from gitext.errors import GitextError
from gitext.git import refs, worktrees
from gitext.git.process import GitError
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.records.kinds import LandingRecord
from gitext.project.registry import Worktree
from gitext.value import Value
from gitext.workflow.worktrees import merged_work, own_work, trash
from gitext.workflow.worktrees.remove import reason_to_stay, take_away


class StaleWorktree(Value):
    name: str
    path: str
    reason: str


class Pruned(Value):
    removed: tuple[StaleWorktree, ...]
    kept: dict[str, str]
    """Why each other worktree stays."""


def stale(project: Project) -> list[StaleWorktree]:
    """What `prune` would remove without asking the forge."""
    project = project.from_home()
    listed = registry.managed(project)
    unfinished = parallel.each(lambda worktree: _unfinished(project, worktree, ()), listed)
    idle = [worktree for worktree, reason in zip(listed, unfinished, strict=True) if not reason]
    return list(_prune(project, idle, (), dry_run=True).removed)


def prune_worktrees(project: Project, *, dry_run: bool = False) -> Pruned:
    project = project.from_home()
    if not dry_run:
        for name in {entry.name for entry in trash.entries(project) if entry.state != "kept"}:
            with registry.lock(project, name):
                trash.complete(project, name)
        trash.empty_old(project)
        project.cache.expire(own_work.UNLANDED, time.time() - trash.DAYS * 86400)
    merges = _ask_the_forge(project, dry_run)
    return _prune(project, registry.managed(project), merges, dry_run=dry_run)


def _prune(project: Project, listed: list[Worktree], merges: tuple[LandingRecord, ...], *, dry_run: bool) -> Pruned:
    """Looks at all of them side by side, and again under its lock at each that may go."""
    paths = worktrees.paths(project.repo)

    def first_look(worktree: Worktree) -> str | None:
        try:
            return reason_to_stay(project, worktree, paths) or _unfinished(project, worktree, merges)
        except GitError:
            # A `finish` may be taking it away. Any other fault shows again under the lock.
            return None

    removed: list[StaleWorktree] = []
    kept = {}
    for seen, reason in zip(listed, parallel.each(first_look, listed), strict=True):
        if reason and not any(gone.path.startswith(f"{seen.path}/") for gone in removed):
            kept[seen.name] = reason
            continue
        with registry.lock(project, seen.name):
            worktree = registry.find(project, seen.name)
            if worktree is None:
                continue
            if reason := reason_to_stay(project, worktree) or _unfinished(project, worktree, merges):
                kept[worktree.name] = reason
                continue
            reason = "its work has landed" if worktree.checkout.exists else "its folder is gone"
            take_away(project, worktree, dry_run=dry_run)
            removed.append(StaleWorktree(name=worktree.name, path=worktree.path, reason=reason))
    return Pruned(removed=tuple(removed), kept=kept)


def _ask_the_forge(project: Project, dry_run: bool) -> tuple[LandingRecord, ...]:
    branches = filter(None, (worktree.checkout.branch for worktree in registry.managed(project)))
    tips = {branch: tip for branch in branches if (tip := project.repo.resolve(refs.HEADS + branch))}
    try:
        if tips and project.gate_config().workflow == "pull-request":
            return merged_work.note_merges(project, tips, dry_run=dry_run)
    except GitextError as error:
        project.listener.warn(f"Only what is known here was pruned. {error.message}")
    return ()


def _unfinished(project: Project, worktree: Worktree, merges: tuple[LandingRecord, ...]) -> str | None:
    """Why its branch still needs it."""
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
