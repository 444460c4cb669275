"""Runs `worktree update --all`: parents before their children, and never under anyone's work in progress."""

from __future__ import annotations

from collections.abc import Iterator

from gitext.errors import GitextError
from gitext.git import diffs, worktrees
from gitext.project import registry, review_holds
from gitext.project.actors import same_actor
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.value import Value
from gitext.workflow.landing import queue
from gitext.workflow.updating import progress
from gitext.workflow.updating.update import Updated, UpdateOptions, complete_interrupted_move, update_checkout
from gitext.workflow.worktrees import stacks


class Skipped(Value):
    name: str
    branch: str
    reason: str
    state: str = "skipped"


def update_all(project: Project, *, dry_run: bool) -> Iterator[tuple[str, Updated | Skipped | GitextError]]:
    """Updates each worktree, and yields how that ended. A conflict is left only in the caller's own."""
    managed = registry.list_managed(project)
    foreseen: dict[str, str] = {}
    for worktree in sorted(managed, key=lambda worktree: len(stacks.list_ancestors(worktree.label, managed))):
        view = registry.view_for(project, worktree.label)
        is_mine = same_actor(worktree.label.owner, project.agent or project.actor)
        ending: Updated | Skipped | GitextError
        try:
            if not dry_run:
                complete_interrupted_move(view)
            if reason := _find_reason_to_skip(view, worktree):
                ending = Skipped(name=worktree.name, branch=stacks.get_branch(worktree), reason=reason)
            else:
                options = UpdateOptions(dry_run=dry_run, leaves_conflicts=is_mine)
                ending = update_checkout(project, worktree.checkout, options, foreseen)
                foreseen[ending.branch] = ending.tip
        except GitextError as error:
            ending = error
        yield worktree.name, ending


def _find_reason_to_skip(project: Project, worktree: Worktree) -> str | None:
    checkout = worktree.checkout
    if not checkout.exists:
        return "its folder is missing"
    if worktree.label.untrusted:
        return "it holds a fork's code that is not trusted"
    there = checkout.open(project.repo)
    try:
        if operation := worktrees.operation_in_progress(there):
            begun = progress.load(checkout)
            is_cut_short = begun and not (begun.stop and begun.stop.is_shown)
            return None if is_cut_short else f"it is in the middle of {'an update' if begun else f'a {operation}'}"
        if checkout.branch in (None, project.default_branch):
            return "it is not on a branch of its own"
        if any(ticket.is_waiting for ticket, _ in queue.find_tickets(project, checkout.branch or "")):
            return "it is waiting to land"
        if (hold := review_holds.find(project, checkout.branch or "")) and not hold.pull_request:
            return "it is waiting for review"
        return "it has uncommitted changes" if diffs.uncommitted(there, submodules=False) else None
    finally:
        there.close()
