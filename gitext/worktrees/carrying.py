"""Moves the main checkout's uncommitted changes into a new worktree.

The changes are copied first and taken out of the main checkout last, so at every moment they are somewhere. The
stash is not used: all worktrees share it, and another process could push or pop in between.
"""

from __future__ import annotations

from gitext import files, stored
from gitext.errors import Refusal
from gitext.git import changes, history, uncommitted, worktrees
from gitext.git.repository import Repository
from gitext.project import Project
from gitext.value import Value


class Carried(Value):
    head: str
    working: str
    """The tree of the main checkout's files when they were copied."""
    paths: tuple[str, ...]
    is_clearing: bool = False
    """Whether git has begun to put the main checkout's files back."""


def starting_commit(project: Project) -> str:
    home = worktrees.home(project.repo)
    head = home.resolve("HEAD") if home.root else None
    if head is None:
        raise Refusal(
            "NOTHING_TO_CARRY",
            "There is no main checkout with a commit to carry changes from.",
            remediation="Run it again without --carry.",
        )
    if operation := worktrees.operation_in_progress(home):
        raise Refusal(
            "OPERATION_IN_PROGRESS",
            f"The main checkout is in the middle of a {operation}, so its changes cannot be carried.",
            remediation="git bisect reset" if operation == "bisect" else f"git {operation} --quit",
        )
    return head


def copy_changes(project: Project, name: str, path: str) -> None:
    there = project.repo.at(path)
    with project.lock("carry"):
        snapshot = uncommitted.take_snapshot(worktrees.home(project.repo), project.state("carry-index"))
    if snapshot.head != there.resolve("HEAD"):
        raise Refusal(
            "CHECKOUT_MOVED",
            "Something landed while the worktree was being made. Your changes are still in the main checkout.",
            remediation="Run the same command again.",
            retryable=True,
        )
    uncommitted.apply_snapshot(there, snapshot)
    moved = changes.between(project.repo, snapshot.head, snapshot.working)
    # A submodule's or a nested repository's files are in no snapshot, so they stay where they are.
    paths = tuple(change.path for change in moved if changes.GITLINK not in (change.old.mode, change.new.mode))
    stored.save(_note(project, name), Carried(head=snapshot.head, working=snapshot.working, paths=paths))


def resume(project: Project, name: str) -> Carried | None:
    """Takes what `copy_changes` copied out of the main checkout. A file that was edited again since then stays."""
    carried = stored.load(_note(project, name), Carried)
    if carried is None or files.read_bytes(project.state("adding", name)):
        return None
    home = worktrees.home(project.repo)
    with project.lock("carry"):
        scratch_index = project.state("carry-index")
        now = uncommitted.take_snapshot(home, scratch_index)
        edited_again = history.changed_paths(home, carried.working, now.working)
        if carried.is_clearing:
            edited_again = [path for path in edited_again if not _is_half_written(home, now, path)]
        stored.save(_note(project, name), carried.replace(is_clearing=True))
        still_changed = set(history.changed_paths(home, now.head, now.working))
        uncommitted.discard_edits(
            home, still_changed.intersection(carried.paths).difference(edited_again), scratch_index
        )
        files.remove(scratch_index)
    abandon(project, name)
    return carried


def _is_half_written(home: Repository, now: uncommitted.Snapshot, path: str) -> bool:
    """A full disk or a kill leaves a file that git was writing missing or cut short."""
    whole = home.read_file(now.head, path)
    return whole is not None and whole.startswith(home.read_file(now.working, path) or b"")


def abandon(project: Project, name: str) -> None:
    files.remove(_note(project, name))


def _note(project: Project, name: str) -> str:
    return project.state("carrying", name)
