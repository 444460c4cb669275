"""Moves the pull requests that were stacked on a merged branch to the branch that it was merged into."""

from __future__ import annotations

from gitext.errors import GitextError
from gitext.forge.base import Forge
from gitext.forge.forks import find_source
from gitext.project import registry
from gitext.project.project import Project
from gitext.workflow.worktrees import stacks


def retarget_children(project: Project, forge: Forge, branch: str, base: str, *, everyones: bool) -> bool:
    """Points the open requests that target `branch` at `base`. If that fails, it warns and returns False.

    Those of this clone's stacked worktrees are moved. Before the branch is deleted `everyones` must be, since a forge
    closes a request whose base goes.
    """
    if find_source(project, branch).head.fork:
        # No request targets a fork's branch, and the project may have another of that name.
        return True
    stacked = (worktree for worktree in registry.list_managed(project) if worktree.label.parent == branch)
    children = [find_source(project, stacks.get_branch(worktree)).head for worktree in stacked]
    if not (children or everyones):
        return True
    try:
        for pull in forge.pull_requests_into(branch):
            if everyones or any(child.is_head_of(pull) for child in children):
                forge.retarget(pull.number, base)
                project.listener.warn(f"Pull request {pull.number} targeted {branch}, and now targets {base}.")
    except GitextError as error:
        project.listener.warn(f"The pull requests that target {branch} were not all moved to {base}. {error.message}")
        return False
    return True
