"""Cleans up the worktrees that have nothing left to do."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor

from gitext.errors import GitextError
from gitext.git import refs, worktrees
from gitext.git.process import GitError
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.records.kinds import LandingRecord
from gitext.project.registry import Worktree
from gitext.value import Value
from gitext.workflow.worktrees import host_marks, merged_pull_requests, own_work, trash
from gitext.workflow.worktrees.remove import find_reason_to_stay, move_to_trash, vacate_or_explain

LANDED = "its work has landed"


class StaleWorktree(Value):
    name: str
    path: str
    reason: str


class Pruned(Value):
    removed: tuple[StaleWorktree, ...]
    kept: dict[str, str]
    """Why each other worktree stays."""


def find_stale(project: Project) -> list[StaleWorktree]:
    """Lists the worktrees that `prune` would remove without asking the forge."""
    project = project.from_home()
    listed = registry.list_managed(project)
    with ThreadPoolExecutor() as pool:
        unfinished = list(pool.map(lambda worktree: _explain_unfinished(project, worktree, ()), listed))
    idle = [worktree for worktree, reason in zip(listed, unfinished, strict=True) if not reason]
    return list(_prune(project, idle, (), dry_run=True).removed)


def prune_worktrees(project: Project, *, dry_run: bool = False) -> Pruned:
    """Tidies the trash, then moves to it each worktree whose work has landed or whose folder is gone."""
    project = project.from_home()
    if not dry_run:
        for name in {entry.name for entry in trash.list_entries(project) if entry.state != "kept"}:
            with registry.lock(project, name):
                trash.complete_interrupted(project, name)
        trash.empty_old(project)
        project.cache.expire(own_work.UNLANDED, time.time() - trash.SECONDS)
    merges = tuple(merge for view in project.list_views() for merge in _ask_the_forge(view, dry_run))
    return _prune(project, registry.list_managed(project), merges, dry_run=dry_run)


def _prune(project: Project, listed: list[Worktree], merges: tuple[LandingRecord, ...], *, dry_run: bool) -> Pruned:
    """Removes those of the worktrees that may go. It looks at all side by side, then again at each under its lock."""
    paths = worktrees.paths(project.repo)

    def look_without_lock(worktree: Worktree) -> str | None:
        try:
            return find_reason_to_stay(project, worktree, paths) or _explain_unfinished(project, worktree, merges)
        except GitError:
            # A `finish` may be taking it away. Any other fault shows again under the lock.
            return None

    with ThreadPoolExecutor() as pool:
        reasons = list(pool.map(look_without_lock, listed))
    removed: list[StaleWorktree] = []
    kept = {}
    for seen, reason in zip(listed, reasons, strict=True):
        if reason and not any(gone.path.startswith(f"{seen.path}/") for gone in removed):
            kept[seen.name] = reason
            continue
        with registry.lock(project, seen.name):
            worktree = registry.find(project, seen.name)
            if worktree is None:
                continue
            if reason := find_reason_to_stay(project, worktree) or _explain_unfinished(project, worktree, merges):
                kept[worktree.name] = reason
                continue
            tip = project.repo.resolve(worktree.checkout.head)
            if reason := vacate_or_explain(project, worktree, dry_run=dry_run):
                kept[worktree.name] = reason
                continue
            if project.repo.resolve(worktree.checkout.head) != tip:
                kept[worktree.name] = "it has a commit that was made meanwhile"
                continue
            reason = LANDED if worktree.checkout.exists else "its folder is gone"
            move_to_trash(project, worktree, dry_run=dry_run)
            removed.append(StaleWorktree(name=worktree.name, path=worktree.path, reason=reason))
    return Pruned(removed=tuple(removed), kept=kept)


def _ask_the_forge(project: Project, dry_run: bool) -> tuple[LandingRecord, ...]:
    """Learns which branches the forge has merged into the target. A forge that cannot be reached is only a warning."""
    managed = (worktree for worktree in registry.list_managed(project) if worktree.label.onto == project.target)
    branches = filter(None, (worktree.checkout.branch for worktree in managed))
    tips = {branch: tip for branch in branches if (tip := project.repo.resolve(refs.HEADS + branch))}
    try:
        if tips and project.gate_config().workflow == "pull-request":
            return merged_pull_requests.note_merges(project, tips, dry_run=dry_run)
    except GitextError as error:
        project.listener.warn(f"Only what is known here was pruned. {error.message}")
    return ()


def _explain_unfinished(project: Project, worktree: Worktree, merges: tuple[LandingRecord, ...]) -> str | None:
    """Says why the worktree's branch still needs it, or returns None."""
    if not worktree.checkout.exists:
        return None
    branch, tip = worktree.checkout.branch, project.repo.resolve(worktree.checkout.head)
    if branch is None:
        return "its HEAD is detached"
    view = registry.view_for(project, worktree.label)
    if not (tip and own_work.has_landed(view, branch, tip, worktree.label, merges)):
        return "it has unlanded commits"
    if host_marks.is_in_hosts_use(worktree):
        return host_marks.REASON
    label = worktree.label
    if label.kept and time.time() - label.kept < trash.SECONDS and (label.keep_tip or tip == label.base):
        return "finish --keep has kept it for more work"
    is_new = time.time() - worktree.label.created < trash.SECONDS
    # Whoever was just given this worktree may still be reading.
    return "it is new, with no commits yet" if is_new and tip == worktree.label.base else None
