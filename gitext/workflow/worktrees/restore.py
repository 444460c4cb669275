"""Brings a worktree back."""

from __future__ import annotations

import os

from gitext import files
from gitext.checks.worktree_setup import prepare_worktree
from gitext.errors import Refusal
from gitext.git import refs
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.text import some
from gitext.workflow.worktrees import rebuildable_files, trash
from gitext.workflow.worktrees.add import clear_unfinished_reattach, reattach

# In the admin directory, so that it comes back with the worktree whichever command completes the move.
_SETUP_DUE = "gitext-setup-due"


def restore_worktree(project: Project, name: str) -> Worktree:
    """Brings a worktree back from the trash or, once that has been emptied, from its branch."""
    with registry.lock(project, name):
        entry = trash.complete(project, name)
        clear_unfinished_reattach(project, name)
        if existing := registry.find(project, name):
            return _set_up_again(project, existing)
        tip = project.repo.resolve(f"{refs.HEADS}{registry.BRANCH_PREFIX}{name}")
        if entry and not (tip and entry.reason == trash.UNFINISHED):
            _ask_for_setup(project, entry)
            trash.bring_back(project, entry)
        elif tip:
            reattach(project, name, tip)
        if restored := registry.find(project, name):
            return _set_up_again(project, restored)
    raise Refusal(
        "NOT_IN_TRASH",
        f"Neither the trash nor a branch holds a worktree named {name}.",
        remediation="git repo worktree list --trash",
    )


def _ask_for_setup(project: Project, entry: trash.Entry) -> None:
    """`npm ci` and its like empty their folder first, with any repository that the trash has kept in it."""
    if spared := rebuildable_files.repositories_in_caches(trash.folder(project, entry.id, "files")):
        project.listener.warn(f"No setup was run, as it might delete the repository in {some(spared)}.")
    else:
        files.write_atomically(trash.folder(project, entry.id, "admin", _SETUP_DUE), b"")


def _set_up_again(project: Project, worktree: Worktree) -> Worktree:
    """Rebuilds the caches that were deleted. The worktree's own copies of ignored files came back with it."""
    mark = os.path.join(worktree.checkout.git_dir, _SETUP_DUE)
    if os.path.exists(mark) and worktree.checkout.exists:
        config = Project(worktree.checkout.open(project.repo)).checkout_config()
        prepare_worktree(project, worktree.path, config.replace(worktree=config.worktree.replace(copy=())))
        files.remove(mark)
    return worktree
