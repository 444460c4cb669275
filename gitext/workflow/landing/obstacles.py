"""Finds the files that moving a branch would overwrite in the checkout that holds it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from gitext import files
from gitext.errors import Refusal
from gitext.git import diffs, history, refs, worktrees
from gitext.git.diffs import ABSENT, GITLINK, Change
from gitext.git.repository import Repository
from gitext.project.project import Project
from gitext.text import folded, some


def find_checkout(project: Project, branch: str) -> Repository | None:
    """Finds the checkout that is on the branch, if there is one."""
    for checkout in worktrees.checkouts(project.repo):
        if refs.is_same(project.repo, checkout.branch, branch) and checkout.exists:
            return project.repo if checkout.git_dir == project.repo.git_dir else checkout.open(project.repo)
    if worktrees.is_main_lost(project.repo, branch):
        raise Refusal(
            "MAIN_CHECKOUT_UNKNOWN",
            f"{branch} cannot move, because it is checked out in a folder that git keeps no record of.",
            remediation="In the main checkout, run: git repo init",
        )
    return None


def find_for_default_branch(project: Project, old: str, new: str) -> list[str]:
    """Lists the files that moving the default branch from `old` to `new` would overwrite."""
    checkout = find_checkout(project, project.default_branch)
    return find_in_the_way(checkout, diffs.between(project.repo, old, new)) if checkout else []


def find_in_the_way(checkout: Repository, moved: Sequence[Change]) -> list[str]:
    """Lists the edited, untracked and ignored files that the changes would overwrite.

    Git's own `read-tree` would overwrite the ignored ones without a word.
    """
    tracked = {change.path for change in moved if change.old.mode != ABSENT}
    arriving = [change for change in moved if change.new.mode != ABSENT]
    edited = set(diffs.uncommitted(checkout, untracked=False, submodules=False))
    blocked = {change.path for change in moved if change.path in edited}
    occupants = {path for change in arriving for path in _find_occupants(checkout.root or "", change, tracked)}
    leaving = _find_leaving(checkout, moved)
    occupants = {path for path in occupants if folded(path) not in leaving}
    return sorted(blocked | occupants.difference(find_already_there(checkout, moved)))


def find_respelled(checkout: Repository, moved: Sequence[Change]) -> list[Change]:
    """Lists the files that arrive where one leaves under another spelling, as `Button.js` does after `button.js`."""
    leaving = _find_leaving(checkout, moved)
    arriving = [change for change in moved if change.old.mode == ABSENT] if leaving else []
    root = checkout.root or ""
    return [change for change in arriving if leaving.intersection(map(folded, _find_occupants(root, change, set())))]


def _find_leaving(checkout: Repository, moved: Sequence[Change]) -> set[str]:
    """Returns the folded paths of the files that go, if the disk ignores case: there they answer to every spelling."""
    if not files.ignores_case_at(f"{checkout.root}/.git"):
        return set()
    return {folded(change.path) for change in moved if change.new.mode == ABSENT}


def find_already_there(checkout: Repository, moved: Sequence[Change]) -> list[str]:
    """Lists the untracked files that are exactly what arrives, such as the config that `init` wrote."""
    arriving = {change.path: change.new.id for change in moved if change.old.mode == ABSENT}
    leaving = _find_leaving(checkout, moved)
    present = [path for path in arriving if folded(path) not in leaving and is_regular_file(f"{checkout.root}/{path}")]
    return [path for path, blob in diffs.blob_ids(checkout, present).items() if blob == arriving[path]]


def is_regular_file(path: str) -> bool:
    """Says whether the path is a plain file, with no symbolic link on the way to it."""
    return os.path.isfile(path) and os.path.realpath(path) == path


def _find_occupants(root: str, change: Change, tracked: set[str]) -> Iterator[str]:
    """Yields what is at the path, below it or in the place of a folder above it, and is not git's to replace."""
    parts = change.path.split("/")
    for depth in range(1, len(parts) + 1):
        path = "/".join(parts[:depth])
        full = os.path.join(root, path)
        if os.path.islink(full) or not os.path.isdir(full):
            if os.path.lexists(full) and path not in tracked:
                yield path
            return
    if change.new.mode != GITLINK:
        for folder, folders, names in os.walk(os.path.join(root, change.path)):
            links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
            below = (os.path.relpath(os.path.join(folder, name), root) for name in (*names, *links))
            yield from (path for path in below if path not in tracked)


def filter_touched(project: Project, old: str, new: str, blocked: Sequence[str]) -> list[str]:
    """Keeps those of the blocked paths that are in the way of the step from `old` to `new`."""
    changed = [f"{path}/" for path in history.changed_paths(project.repo, old, new)]
    return [
        path
        for path in blocked
        if any(other.startswith(f"{path}/") or f"{path}/".startswith(other) for other in changed)
    ]


class Obstructed(Refusal):
    """Moving the branch would overwrite files in its checkout that git does not hold."""

    def __init__(self, what: str, checkout: Repository | None, paths: Sequence[str]) -> None:
        root = checkout.root if checkout else None
        carry = ", or carry them off: git repo worktree add NAME --carry"
        is_main = checkout and checkout.git_dir == checkout.common_dir
        super().__init__(
            "WOULD_OVERWRITE",
            f"{what}: that would overwrite uncommitted files in {root}: {some(paths)}.",
            remediation=f"Move them aside{carry if is_main else '.'}",
            fields={"files": list(paths), "checkout": root},
        )
        self.paths = list(paths)
