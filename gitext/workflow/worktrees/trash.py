"""Takes a worktree away without losing anything, and brings it back.

An entry holds the worktree's admin directory, its files less those that can be rebuilt, and a ref to its tip. The
entry's manifest is written first, so `complete_interrupted` can carry on from wherever a crash stopped the move.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from typing import Literal

from gitext import files
from gitext.errors import Refusal
from gitext.git import linked_worktrees, refs, worktrees
from gitext.git.process import GitError
from gitext.git.refs import RefUpdate
from gitext.plans.work import references
from gitext.project import ports, registry, state_files, worktree_folders
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.text import shell_word
from gitext.value import Value
from gitext.workflow.worktrees import batched_ref_deletes, rebuildable_files, reference_checkouts
from gitext.workflow.worktrees.folder_moves import move_folder, withdraw_folder

DAYS = 14
SECONDS = DAYS * 86400
Reason = Literal["landed", "removed", "unfinished"]
UNFINISHED: Reason = "unfinished"
"""The reason of a worktree that an add left half made."""


class TrashEntry(Value):
    """The manifest of one worktree in the trash."""

    id: str
    name: str
    path: str
    git_dir: str
    branch: str | None
    tip: str | None
    staged: str | None
    """A commit that reaches its staged work, if any: git does not protect an index outside a worktree from gc."""
    reason: Reason
    delete_branch: bool
    state: Literal["leaving", "slimming", "kept", "returning"] = "leaving"
    """It goes through these in order. While it is "slimming", its rebuildable files are being deleted."""
    deleted: tuple[str, ...] = ()
    """Tracked files that were missing, and so must stay missing."""
    present: tuple[str, ...] | None = None
    """Tracked files that the entry held when it began to return. The others are written from the index."""

    @property
    def time(self) -> float:
        return int(self.id.partition("-")[0]) / 1e9


def entry_path(project: Project, entry_id: str, *parts: str) -> str:
    return project.state("trash", entry_id, *parts)


def _entry_ref(entry_id: str, part: str) -> str:
    return refs.local_only_ref("trash", entry_id, part)


def new_id(name: str) -> str:
    return f"{time.time_ns()}-{_flatten(name)}"


def _flatten(name: str) -> str:
    """Makes a name fit for one folder and one level of a ref. Two names may give the same."""
    return name.replace("/", "+")


def list_entries(project: Project, name: str | None = None) -> Iterator[TrashEntry]:
    """Yields all entries, or those of one name, newest first."""
    for entry_id in reversed(files.names_in(project.state("trash"))):
        may_match = name is None or _flatten(name) == entry_id.partition("-")[2]
        if may_match and (entry := _load(project, entry_id)) and name in (None, entry.name):
            yield entry


def read_label(project: Project, entry: TrashEntry) -> registry.Label | None:
    return registry.label_of(entry_path(project, entry.id, "admin"))


def resolve_name(project: Project, given: str) -> str:
    """Returns the name that a user means, as `registry.resolve_name` does, for a worktree that may be in the trash."""
    name = registry.resolve_name(project, given)
    if "/" not in given or registry.find(project, name):
        return name
    return given if next(list_entries(project, given), None) else find_name_of_branch(project, given) or name


def find_earlier(project: Project, given: str) -> TrashEntry | None:
    """Finds the entry that a user names by its id or its branch, if the worktree's name now means a later one."""
    entry = next((entry for entry in list_entries(project) if given in (entry.id, entry.branch)), None)
    if entry is None or entry.state not in ("kept", "returning") or registry.find_by_branch(project, given):
        return None
    is_hidden = registry.find(project, entry.name) or next(list_entries(project, entry.name)).id != entry.id
    return entry if is_hidden else None


def find_name_of_branch(project: Project, branch: str) -> str | None:
    """Finds the name of the latest trashed worktree that was on the branch."""
    return next((entry.name for entry in list_entries(project) if entry.branch == branch), None)


def find_former_name(project: Project, branch: str) -> str | None:
    """Finds the name under which `restore` would bring back the branch's worktree."""
    return find_name_of_branch(project, branch) or registry.strip_prefix(project, branch)


def discard(
    project: Project,
    worktree: Worktree,
    tip: str | None,
    *,
    reason: Reason,
    delete_branch: bool,
    staged: str | None = None,
) -> TrashEntry | None:
    """Moves the worktree to the trash. If its branch has left `tip`, it stays and the result is None.

    The caller holds the name's lock.
    """
    entry = TrashEntry(
        id=new_id(worktree.name),
        name=worktree.name,
        path=worktree.path,
        git_dir=worktree.checkout.git_dir,
        branch=worktree.checkout.branch,
        tip=tip,
        staged=staged,
        reason=reason,
        delete_branch=delete_branch and not worktree.label.has_taken(worktree.checkout.branch),
    )
    return _move_in(project, _save(project, entry))


def complete_interrupted(project: Project, name: str) -> TrashEntry | None:
    """Completes an interrupted move of this name, and returns its latest entry. The caller holds the name's lock."""
    entries = list(list_entries(project, name))
    if not entries:
        return None
    if returning := next((entry for entry in entries if entry.state == "returning"), None):
        bring_back(project, returning)
        return None
    entry = entries[0]
    if entry.state == "leaving":
        refs.clear_own_locks(project.repo, _entry_ref(entry.id, "tip"), _entry_ref(entry.id, "staged"))
        refs.migrate_local_only_refs(project.repo)
    if (
        entry.state == "leaving"
        and os.path.exists(entry.path)
        and not os.path.exists(_aside_path(entry))
        and not os.path.exists(entry_path(project, entry.id, "files"))
    ):
        # Nothing had moved yet, and the worktree may have been used since.
        _delete_entry(project, entry.id)
        return None
    return entry if entry.state == "kept" else _move_in(project, entry)


def _move_in(project: Project, entry: TrashEntry) -> TrashEntry | None:
    """Takes an entry from any earlier state to "kept". Returns None if a new commit kept the worktree in place."""
    kept_files, admin = entry_path(project, entry.id, "files"), entry_path(project, entry.id, "admin")
    if entry.state == "leaving":
        # Once the folder is gone no new commit can start there, and the swap catches one that was under way.
        withdraw_folder(entry.path, kept_files, _aside_path(entry))
        try:
            _release_branch(project, entry)
        except GitError:
            if os.path.exists(kept_files):
                move_folder(kept_files, entry.path)
            _delete_entry(project, entry.id)
            if project.repo.resolve(f"{refs.HEADS}{entry.branch}") in (entry.tip, None):
                raise
            return None
        with project.registry_lock():
            if not os.path.exists(admin) and os.path.exists(entry.git_dir):
                move_folder(entry.git_dir, admin)
            registry.remove_empty_parents(entry.path, entry.name)
            if entry.branch and entry.delete_branch:
                linked_worktrees.forget_branch_settings(project.repo, entry.branch)
    # Their pins stay, from which a restore checks them out again.
    reference_checkouts.discard(project, admin, references.read_pins(admin))
    if os.path.exists(kept_files) and os.path.exists(admin):
        ports.give_up(admin)
        linked_worktrees.anchor_admin(project.repo, admin)
        shelved = project.repo.view(admin, kept_files)
        tracked = linked_worktrees.tracked_files(shelved)
        if entry.state == "leaving":
            entry = _save(project, entry.replace(state="slimming", deleted=tracked.deleted))
        rebuildable_files.delete_rebuildable(shelved, tracked)
    return _save(project, entry.replace(state="kept"))


def _aside_path(entry: TrashEntry) -> str:
    """Returns where the worktree lies while it is copied to a trash on another file system."""
    return os.path.join(os.path.dirname(entry.path), f".gitext-{entry.id}")


def _release_branch(project: Project, entry: TrashEntry) -> None:
    """Makes the entry's refs and deletes the branch in one step, which fails if the branch has moved on."""
    if entry.tip is None or project.repo.resolve(_entry_ref(entry.id, "tip")):
        return
    moves = [RefUpdate(ref=_entry_ref(entry.id, "tip"), old=None, new=entry.tip)]
    if entry.staged:
        moves.append(RefUpdate(ref=_entry_ref(entry.id, "staged"), old=None, new=entry.staged))
    branch = f"{refs.HEADS}{entry.branch}"
    if entry.branch and entry.delete_branch:
        moves.append(RefUpdate(ref=branch, old=entry.tip, new=None))
    batched_ref_deletes.swap(project, entry.id, moves)


def bring_back(project: Project, entry: TrashEntry) -> None:
    """Puts the worktree back as it was, on its branch. The caller holds the name's lock."""
    kept_files, admin = entry_path(project, entry.id, "files"), entry_path(project, entry.id, "admin")
    branch = f"{refs.HEADS}{entry.branch}"
    if entry.state != "returning":
        _refuse_obstacles(project, entry)
        os.makedirs(kept_files, exist_ok=True)
        linked_worktrees.anchor_admin(project.repo, admin)
        present = tuple(linked_worktrees.present_files(project.repo.view(admin, kept_files)))
        entry = _save(
            project, entry.replace(state="returning", git_dir=_find_free_admin_path(entry.git_dir), present=present)
        )
    if entry.branch and entry.tip and not project.repo.resolve(branch):
        refs.swap(project.repo, [RefUpdate(ref=branch, old=None, new=entry.tip)], "gitext: restore a worktree")
    if os.path.exists(kept_files):
        # In the trash nobody else edits a file or holds the index, so this can start over after any fault.
        shelved = project.repo.view(admin, kept_files)
        linked_worktrees.clear_locks(shelved)
        if entry.present is not None:
            linked_worktrees.write_files(shelved, [*entry.present, *entry.deleted])
        linked_worktrees.forget_collected(shelved)
        move_folder(kept_files, entry.path)
    with project.registry_lock():
        if os.path.exists(admin):
            move_folder(admin, entry.git_dir)
        linked_worktrees.anchor_admin(project.repo, entry.git_dir)
        registry.connect(project, entry.path, entry.git_dir)
    _delete_entry(project, entry.id)


def _refuse_obstacles(project: Project, entry: TrashEntry) -> None:
    tip = project.repo.resolve(f"{refs.HEADS}{entry.branch}") if entry.branch else None
    holders = [checkout.path for checkout in worktrees.checkouts(project.repo) if checkout.branch == entry.branch]
    if registry.find(project, entry.name):
        cause = "a later worktree has its name"
        remediation = f"Finish that one, or put it aside: git repo worktree remove {shell_word(entry.name)}"
    elif os.path.lexists(entry.path):
        cause, remediation = f"{entry.path} exists again", "Move it aside, then run this again."
    elif enclosing := registry.find_enclosing(entry.path, entry.name):
        cause, remediation = f"it would be inside {enclosing}", "Finish or remove that, then run this again."
    elif entry.branch and holders:
        cause, remediation = f"{entry.branch} is checked out in {holders[0]}", f"cd {shell_word(holders[0])}"
    elif entry.branch and tip not in (None, entry.tip):
        cause, remediation = f"{entry.branch} has moved since", f"git branch -m {shell_word(entry.branch)} NEW-NAME"
    else:
        return
    raise Refusal("CANNOT_RESTORE", f"{entry.name} cannot be restored: {cause}.", remediation=remediation)


def _find_free_admin_path(git_dir: str) -> str:
    return _find_free_admin_path(f"{git_dir}1") if os.path.exists(git_dir) else git_dir


def empty_old(project: Project) -> None:
    """Deletes the entries that are older than `DAYS`."""
    refs.migrate_local_only_refs(project.repo)
    oldest = time.time_ns() - SECONDS * 10**9
    for entry_id in files.names_in(project.state("trash")):
        stamp = entry_id.partition("-")[0]
        turn = project.lock("old-trash")
        if stamp.isdigit() and int(stamp) < oldest and turn.acquire(wait=False):
            try:
                entry = _load(project, entry_id)
                # An entry on its way in or out may be the only copy of a worktree that its owner never gave up.
                if entry is None or entry.state in ("slimming", "kept"):
                    _delete_entry(project, entry_id)
            finally:
                turn.release()


def _delete_entry(project: Project, entry_id: str) -> None:
    refs.migrate_local_only_refs(project.repo)
    held = refs.list_refs(project.repo, _entry_ref(entry_id, "tip"), _entry_ref(entry_id, "staged"))
    refs.swap(project.repo, [RefUpdate(ref=ref, old=old, new=None) for ref, old in held.items()], "gitext: empty trash")
    files.remove(entry_path(project, entry_id, "manifest.json"))
    files.delete(entry_path(project, entry_id))


def _load(project: Project, entry_id: str) -> TrashEntry | None:
    entry = state_files.load(entry_path(project, entry_id, "manifest.json"), TrashEntry)
    return _follow_moved_repository(project, entry) if entry else None


def _follow_moved_repository(project: Project, entry: TrashEntry) -> TrashEntry:
    """Corrects the paths of an entry that still names the place from which the repository was moved or copied."""
    git_dir = os.path.join(project.repo.common_dir, "worktrees", os.path.basename(entry.git_dir))
    if git_dir == entry.git_dir:
        return entry
    parent, name = os.path.split(entry.path)
    if entry.path.endswith(f"/{entry.name}"):
        parent, name = entry.path.removesuffix(f"/{entry.name}"), entry.name
    if os.path.basename(parent) == worktree_folders.USUAL:
        parent = os.path.realpath(worktree_folders.find_usual(project))
    elif parent.endswith(worktree_folders.USUAL) or not os.path.isdir(parent):
        parent = os.path.realpath(worktree_folders.list_known(project)[-1])
    return entry.replace(git_dir=git_dir, path=os.path.join(parent, name))


def _save(project: Project, entry: TrashEntry) -> TrashEntry:
    state_files.save(entry_path(project, entry.id, "manifest.json"), entry)
    return entry
