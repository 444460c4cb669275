"""Describes how far an update has come. One that meets a conflict keeps this in its worktree's admin directory."""

from __future__ import annotations

import os

from gitext import files
from gitext.git.worktrees import Checkout
from gitext.project import registry, state_files
from gitext.project.records.kinds import ResolvedFile
from gitext.value import Value


class Stop(Value):
    """The real conflicts of an update's next step."""

    tree: str
    """The step's result after the rules, with markers in `conflicts`."""
    conflicts: tuple[str, ...]
    settled: tuple[ResolvedFile, ...]
    is_shown: bool = False
    """Whether the worktree has been put in that state."""


class Progress(Value):
    """An update of `branch` from `old` onto `onto`. The branch stays at `old` until no step is left."""

    branch: str
    old: str
    onto: str
    onto_name: str
    default_tip: str
    parent: str | None
    """The branch that it stays stacked on."""
    head: str
    """The result of the steps so far."""
    steps: tuple[str, ...]
    """The commits that have yet to be picked. For a merge, `onto` alone."""
    is_merge: bool = False
    left_out: tuple[str, ...] = ()
    keeps_old: bool = False
    """Whether `old` needs a ref of its own, as it holds something that will be nowhere else."""
    resolved: tuple[ResolvedFile, ...] = ()
    is_mended: bool = False
    """Whether `head` holds conflicts that someone has mended."""
    stop: Stop | None = None


def load(checkout: Checkout) -> Progress | None:
    return state_files.load(_locate(checkout), Progress)


def save(checkout: Checkout, progress: Progress) -> None:
    state_files.save(_locate(checkout), progress)


def forget(checkout: Checkout) -> None:
    files.remove(_locate(checkout))


def relabel(checkout: Checkout, progress: Progress) -> None:
    """Makes the label say where the branch forks, now that the update has ended."""
    label = registry.label_of(checkout.git_dir)
    if label is None:
        return
    is_emptied = progress.head == progress.onto and not progress.steps and progress.old != label.base
    is_copied = not progress.is_merge and (progress.head != progress.old or progress.onto in label.forks)
    moved = label.replace(forks=())
    # The old base shows `prune` that a worktree had work, and says where commits that kept their ids came from.
    if label.parent or (is_copied and not is_emptied):
        moved = moved.replace(base=progress.onto, default_tip=progress.default_tip, parent=progress.parent)
    if moved != label:
        registry.write_label(checkout.git_dir, moved)


def _locate(checkout: Checkout) -> str:
    return os.path.join(checkout.git_dir, registry.UPDATE_FILE)
