"""Prunes worktrees together with their branches on a fork, which the forge seldom deletes when it merges them."""

from __future__ import annotations

import contextlib

from gitext.errors import GitextError
from gitext.forge.forks import find_source
from gitext.git import refs
from gitext.git.remotes import RemoteBranch
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.value import Value
from gitext.workflow.landing import remote_branches
from gitext.workflow.worktrees.prune import LANDED, Pruned, prune_worktrees


class _ForkBranch(Value):
    copy: RemoteBranch
    tip: str


def prune_with_forks(project: Project, *, dry_run: bool) -> Pruned:
    """Prunes, then deletes from the fork each branch whose worktree went because all of its work has landed."""
    project = project.from_home()
    # The settings that name a branch's fork go with the branch.
    on_forks = {worktree.name: _find_on_fork(project, worktree) for worktree in registry.list_managed(project)}
    pruned = prune_worktrees(project, dry_run=dry_run)
    for removed in () if dry_run else pruned.removed:
        branch = on_forks.get(removed.name)
        if branch and removed.reason == LANDED:
            _delete(project, branch)
    return pruned


def _find_on_fork(project: Project, worktree: Worktree) -> _ForkBranch | None:
    branch = worktree.checkout.branch
    tip = project.repo.resolve(refs.HEADS + branch) if branch else None
    if branch and tip and not worktree.label.has_taken(branch):
        with contextlib.suppress(GitextError):
            source = find_source(project, branch)
            return _ForkBranch(copy=source.copy, tip=tip) if source.head.fork else None
    return None


def _delete(project: Project, branch: _ForkBranch) -> None:
    copy = branch.copy
    try:
        if remote_branches.delete_if_landed(project, copy, [branch.tip]):
            project.listener.report(f"Deleted {copy.name} from {copy.remote}.")
    except GitextError as error:
        project.listener.warn(f"{copy.name} has landed, but stays on {copy.remote}. {error.message}")
