"""Brings a worktree back: from the trash, from its branch, or after the repository was moved or copied."""

from __future__ import annotations

import os

from gitext import files
from gitext.checks.worktree_setup import prepare_worktree
from gitext.errors import GitextError, Refusal
from gitext.git import refs
from gitext.plans.work import references
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.text import shell_word, some
from gitext.workflow.worktrees import rebuildable_files, reference_checkouts, trash
from gitext.workflow.worktrees.add import clear_unfinished_reattach, reattach

# In the admin directory, so that it comes back with the worktree whichever command completes the move.
_SETUP_DUE = "gitext-setup-due"


def restore_worktree(project: Project, name: str) -> Worktree:
    """Brings a worktree back from the trash or, once that has been emptied, from its branch."""
    with registry.lock(project, name):
        entry = trash.complete_interrupted(project, name)
        clear_unfinished_reattach(project, name)
        if existing := registry.find(project, name):
            return _set_up_again(project, existing)
        branch = _find_branch(project, name, entry)
        if entry and not (branch and entry.reason == trash.UNFINISHED):
            _ask_for_setup(project, entry)
            trash.bring_back(project, entry)
        elif branch:
            reattach(project, name, branch)
        if restored := registry.find(project, name):
            return _set_up_again(project, restored)
    raise Refusal(
        "NOT_IN_TRASH",
        f"Neither the trash nor a branch holds a worktree named {name}.",
        remediation="git repo worktree list --trash",
    )


def restore_earlier(project: Project, entry: trash.TrashEntry) -> Worktree:
    """Brings back a worktree whose name has been used again since."""
    with registry.lock(project, entry.name):
        trash.complete_interrupted(project, entry.name)
        if entry in trash.list_entries(project, entry.name):
            _ask_for_setup(project, entry)
            trash.bring_back(project, entry)
    return restore_worktree(project, entry.name)


def _find_branch(project: Project, name: str, entry: trash.TrashEntry | None) -> str | None:
    """Finds the branch that a worktree of this name was on, or would have been given."""
    branches = [entry.branch if entry else None, *(prefix + name for prefix in registry.list_prefixes(project))]
    return next((branch for branch in filter(None, branches) if project.repo.resolve(refs.HEADS + branch)), None)


def _ask_for_setup(project: Project, entry: trash.TrashEntry) -> None:
    """Marks the entry as needing its setup again, unless the trash has kept a repository inside one of its caches.

    `npm ci` and its like empty their folder first, and would delete that repository.
    """
    if spared := rebuildable_files.find_repositories_in_caches(trash.entry_path(project, entry.id, "files")):
        project.listener.warn(f"No setup was run, as it might delete the repository in {some(spared)}.")
    else:
        files.write_atomically(trash.entry_path(project, entry.id, "admin", _SETUP_DUE), b"")


def _set_up_again(project: Project, worktree: Worktree) -> Worktree:
    """Rebuilds the caches that were deleted. The worktree's own copies of ignored files came back with it."""
    try:
        reference_checkouts.provide(project, worktree.checkout.git_dir, references.read_pins(worktree.checkout.git_dir))
    except GitextError as error:
        project.listener.warn(f"{worktree.name} is back without its references. {error.message}")
    mark = os.path.join(worktree.checkout.git_dir, _SETUP_DUE)
    if os.path.exists(mark) and worktree.checkout.exists and not worktree.label.untrusted:
        config = Project(worktree.checkout.open(project.repo)).checkout_config()
        try:
            prepare_worktree(project, worktree.path, config, with_copies=False)
        except Refusal as failure:
            again = f"git repo worktree restore {shell_word(worktree.name)}"
            raise failure.replace(remediation=f"The worktree is back. Fix that, then set it up with: {again}") from None
        files.remove(mark)
    return worktree


def find_displaced(project: Project) -> list[Worktree]:
    """Lists the worktrees whose links to the repository still name its old place."""
    return [worktree for worktree in registry.list_managed(project) if worktree.is_displaced]


def reconnect_displaced(project: Project) -> None:
    """Mends git's links to the displaced worktrees.

    Only a person's request leads here: from inside a container, a mount looks just like a move.
    """
    for seen in find_displaced(project):
        with registry.lock(project, seen.name):
            if (worktree := registry.find(project, seen.name)) and worktree.is_displaced:
                registry.connect(project, worktree.path, worktree.checkout.git_dir)
