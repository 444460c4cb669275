"""Writes and deletes the read-only checkouts that a worktree has of sibling repositories."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitext import files
from gitext.git import borrowed_checkout
from gitext.plans.backlogs import Backlogs
from gitext.plans.work.references import Pin, locate_folder, read_pins, refuse_unknown, save_pins
from gitext.project.project import Project

_DRAFT = ".draft"


def provide(project: Project, git_dir: str, pins: Sequence[Pin]) -> None:
    """Makes a worktree's references match the pins. Run again, it completes what a kill has cut short."""
    earlier = read_pins(git_dir)
    if not (pins or earlier):
        return
    folder, backlogs = locate_folder(git_dir), Backlogs(project)
    draft = os.path.join(folder, _DRAFT)
    discard(project, git_dir, [pin for pin in earlier if pin not in pins])
    save_pins(git_dir, pins)
    for pin in pins:
        if not os.path.exists(path := os.path.join(folder, pin.repo)):
            sibling = backlogs.follow(backlogs.home, pin.repo)
            if not sibling.project.repo.find(pin.commit):
                raise refuse_unknown(sibling, pin.repo, pin.commit)
            project.listener.progress(f"Checking out {pin.reference}")
            borrowed_checkout.write_read_only(sibling.project.repo, pin.commit, draft)
            os.rename(draft, path)


def discard(project: Project, git_dir: str, pins: Sequence[Pin]) -> None:
    """Deletes these checkouts. One that was changed despite its protection may hold work, and is only set aside."""
    folder = locate_folder(git_dir)
    draft = os.path.join(folder, _DRAFT)
    files.delete(draft)
    for path in filter(os.path.isdir, (os.path.join(folder, pin.repo) for pin in pins)):
        if borrowed_checkout.was_written_to(path):
            os.rename(path, aside := f"{path}+changed-{os.urandom(4).hex()}")
            project.listener.warn(f"Something was written in a reference, so it is kept as {aside}")
        else:
            # Half a checkout must never lie under its own name.
            os.rename(path, draft)
            files.delete(draft)
