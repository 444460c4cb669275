"""Brings a worktree back."""

from __future__ import annotations

from gitext.checks.preparing import prepare_worktree
from gitext.errors import Refusal
from gitext.git import refs
from gitext.project import Project
from gitext.worktrees import adding, registry, trash
from gitext.worktrees.registry import Worktree


def restore(project: Project, name: str) -> Worktree:
    """Brings a worktree back from the trash or, once that has been emptied, from its branch."""
    with registry.lock(project, name):
        entry = trash.complete(project, name)
        adding.clear_unfinished_reattach(project, name)
        if existing := registry.find(project, name):
            return existing
        tip = project.repo.resolve(f"{refs.HEADS}{registry.BRANCH_PREFIX}{name}")
        if entry and not (tip and entry.reason == trash.UNFINISHED):
            trash.bring_back(project, entry)
            _set_up_again(project, entry.path)
        elif tip:
            adding.reattach(project, name, tip)
        restored = registry.find(project, name)
    if restored is None:
        raise Refusal(
            "NOT_IN_TRASH",
            f"Neither the trash nor a branch holds a worktree named {name}.",
            remediation="git repo worktree list --trash",
        )
    return restored


def _set_up_again(project: Project, path: str) -> None:
    """Rebuilds the caches that were deleted. The worktree's own copies of ignored files came back with it."""
    config = Project(project.repo.at(path)).checkout_config()
    prepare_worktree(project, path, config.replace(worktree=config.worktree.replace(copy=())))
