"""Decides whether a worktree may go, and what must outlast it."""

from __future__ import annotations

import os

import gitext
from gitext import files
from gitext.checks.worktree_setup import tear_down
from gitext.errors import Refusal
from gitext.gates.guard import kept_refs
from gitext.git import diffs, linked_worktrees, refs, worktrees
from gitext.project import registry, targets
from gitext.project.config.loading import ConfigError
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.text import shell_word, some
from gitext.value import Value
from gitext.workflow.worktrees import own_work, trash
from gitext.workflow.worktrees.occupants import describe_occupants, find_occupants


class Removed(Value):
    name: str
    path: str
    kept_ref: str | None
    """The ref that still holds its unlanded commits."""
    trash: str | None


def find_reason_to_stay(project: Project, worktree: Worktree, all_paths: list[str] | None = None) -> str | None:
    """Says why the worktree must not be cleaned up at this moment, or returns None.

    `all_paths` are the paths of every worktree, if the caller has them already.
    """
    if worktree.checkout.is_locked:
        return "it is locked"
    if registry.is_out_of_sight(project, worktree):
        return f"its folder {worktree.path} cannot be seen from here, and may still be in use"
    if not worktree.checkout.exists:
        return None
    if _holds_this_gitext(worktree):
        return "gitext itself is running from it"
    there = worktree.checkout.open(project.repo)
    try:
        if operation := worktrees.operation_in_progress(there):
            return f"it is in the middle of a {operation}"
    finally:
        there.close()
    if edited := diffs.uncommitted(there):
        return f"it has uncommitted changes in {some(edited)}"
    nested = [path for path in all_paths or worktrees.paths(project.repo) if path.startswith(f"{worktree.path}/")]
    return f"the worktree {nested[0]} is inside it" if nested else None


class Holdup(Value):
    """Why a worktree that git would let go must stay after all."""

    reason: str
    is_occupied: bool = False


def vacate(project: Project, worktree: Worktree, *, force: bool = False, dry_run: bool = False) -> Holdup | None:
    """Runs the target's teardown, and makes sure that no process is left in the worktree. Hold the name's lock.

    A process holds back the teardown too, unless it is a service, which the teardown may end. With `force`, a failed
    teardown is only a warning.
    """
    if not worktree.checkout.exists:
        return None
    config = _read_teardown_config(project, worktree)
    # An untrusted worktree had no setup, and a teardown such as `make clean` would run its code.
    has_teardown = bool(config.worktree.teardown) and not worktree.label.untrusted
    occupants = [occupant for occupant in find_occupants(worktree) if not (has_teardown and occupant.is_service)]
    if has_teardown and not occupants and not dry_run:
        fault = tear_down(project, worktree.path, config)
        if fault and force:
            project.listener.warn(f"In {worktree.name}, {fault}.")
        # The teardown may have taken long enough for someone to go on working.
        elif not force and (reason := fault or find_reason_to_stay(project, worktree)):
            return Holdup(reason=reason)
        occupants = find_occupants(worktree, are_ending=True)
    return Holdup(reason=describe_occupants(occupants), is_occupied=True) if occupants else None


def _read_teardown_config(project: Project, worktree: Worktree) -> Config:
    view = registry.view_for(project, worktree.label)
    try:
        return view.gate_config()
    except ConfigError:
        project.listener.warn(f"No teardown runs in {worktree.name}, as the config on {view.default_branch} is broken.")
        return Config()


def vacate_or_explain(project: Project, worktree: Worktree, *, dry_run: bool = False) -> str | None:
    """Vacates a worktree for a clean-up, and returns why it stays. A later `prune` cannot pass a failing teardown."""
    holdup = vacate(project, worktree, dry_run=dry_run)
    if holdup and not holdup.is_occupied:
        command = f"git repo worktree remove {shell_word(worktree.name)} --force"
        project.listener.warn(f"{worktree.name} stays after its teardown. To move it to the trash anyway: {command}")
    return holdup.reason if holdup else None


def _holds_this_gitext(worktree: Worktree) -> bool:
    """Says whether this gitext is installed inside the worktree. Modules yet to be imported would go with it."""
    return files.is_within(os.path.realpath(gitext.__file__), os.path.realpath(worktree.path))


def remove_worktree(project: Project, name: str, *, force: bool = False, dry_run: bool = False) -> Removed:
    """Moves a worktree to the trash. One that has a reason to stay is refused, unless `force` can overrule that."""
    project = project.from_home()
    with registry.lock(project, name):
        entry = None if dry_run else trash.complete_interrupted(project, name)
        worktree = registry.find(project, name)
        if worktree is None and entry:
            return Removed(name=name, path=entry.path, kept_ref=None, trash=trash.entry_path(project, entry.id))
        if worktree is None:
            raise registry.unknown_name_error(project, name)
        reason = find_reason_to_stay(project, worktree)
        if reason and (remediation := _advise_on_removal(worktree, force=force)):
            raise Refusal("WORKTREE_IN_USE", f"{name} was not removed: {reason}.", remediation=remediation)
        if holdup := vacate(project, worktree, force=force, dry_run=dry_run):
            command = f"git repo worktree remove {shell_word(name)}"
            once_empty = f"Once that has ended or left the folder, run: {command}{' --force' if force else ''}"
            remediation = once_empty if holdup.is_occupied else f"{command} --force"
            raise Refusal("WORKTREE_IN_USE", f"{name} was not removed: {holdup.reason}.", remediation=remediation)
        return move_to_trash(project, worktree, is_in_use=bool(reason) or force, dry_run=dry_run)


def _advise_on_removal(worktree: Worktree, *, force: bool) -> str | None:
    """Says what the user must do about a worktree that has a reason to stay, or returns None if `force` is enough."""
    command = f"git repo worktree remove {shell_word(worktree.name)}"
    if worktree.checkout.is_locked:
        return f"git worktree unlock {shell_word(worktree.path)}"
    if _holds_this_gitext(worktree):
        return f"With a gitext that is installed elsewhere, run: {command}"
    if force:
        return None
    return f"{command} --force" if worktree.checkout.exists else f"If it was deleted, run: {command} --force"


def move_to_trash(project: Project, worktree: Worktree, *, is_in_use: bool = False, dry_run: bool = False) -> Removed:
    """Moves the worktree to the trash, and deletes its branch only if all its work has landed.

    The caller holds the name's lock.
    """
    branch = worktree.checkout.branch
    tip = project.repo.resolve(worktree.checkout.head)
    view = registry.view_for(project, worktree.label)
    landed = bool(tip and own_work.has_landed(view, branch or "", tip, worktree.label))
    kept_ref = None
    if tip and not landed:
        kept_ref = refs.HEADS + branch if branch else kept_refs.ref_for(tip)
    removed = Removed(name=worktree.name, path=worktree.path, kept_ref=kept_ref, trash=None)
    if dry_run:
        return removed
    if tip and not landed and not branch:
        kept_refs.keep(project, tip)
    # The index of a worktree whose folder is gone may hold the last copy of what was staged there.
    exists = worktree.checkout.exists
    there = project.repo.view(worktree.checkout.git_dir, worktree.path if exists else None)
    staged = linked_worktrees.anchor(there) if is_in_use or not exists else None
    delete_branch = landed and not targets.find_view_of_target(project, branch)
    entry = trash.discard(project, worktree, tip, reason="removed", delete_branch=delete_branch, staged=staged)
    if entry is None:
        raise Refusal(
            "WORKTREE_IN_USE",
            f"{worktree.name} was not removed: it got a new commit just now.",
            remediation=f"git repo worktree finish {shell_word(worktree.name)}",
        )
    return removed.replace(trash=trash.entry_path(project, entry.id))
