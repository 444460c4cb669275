"""Keeps the branches that `finish` holds for review. A hold is a few files, and no process waits on it.

A hold is no ticket, so the lander and the queue know nothing of it. `workflow/landing/holding.py` makes and ends holds.

To whatever drives `finish`, a held branch shows in three ways:

- `finish` fails at once with `AWAITING_REVIEW` and status 3. Without waiting, its result has `held` set.
- `find` returns its hold. It has neither a ticket nor a new outcome, and its plan stays claimed.
- Once the hold is over, the branch has a ticket if it was approved, and an outcome if it was rejected or cancelled.
"""

from __future__ import annotations

import contextlib
import os
import time

from gitext import files
from gitext.git import history, refs
from gitext.project import registry, state_files
from gitext.project.project import Project
from gitext.project.records.kinds import VerdictRecord
from gitext.project.records.model import NOTES_PREFIX
from gitext.project.registry import Label
from gitext.text import shell_word
from gitext.value import Value

AWAITING_REVIEW = "AWAITING_REVIEW"

_FOLDER = "held"
_PARTS = ("hold", "request", "environment")
_WRITING_SECONDS = 60


class ReviewHold(Value):
    """One tip of a branch that waits for a reviewer."""

    branch: str
    tip: str
    label: Label | None
    onto: str | None
    title: str
    since: float
    account: int
    """The id of the user account that finished it, which alone can queue it."""
    revisions: str
    """What `verdict` takes to cover it."""
    unreviewed: tuple[str, ...]
    """The commits that lack an approval."""
    waits_for: tuple[str, ...] = ()
    """The held branches that it is stacked on."""
    pull_request: str | None = None
    """The address of its pull request. The forge lands such a branch, so its approval only ends the hold."""

    @property
    def name(self) -> str:
        return self.label.name if self.label else self.branch

    @property
    def brief_command(self) -> str:
        return f"git repo handoff --review {shell_word(self.name)}"

    @property
    def approve_command(self) -> str:
        return f"git repo verdict approve {shell_word(self.revisions)}"


def locate(project: Project, branch: str, part: str) -> str:
    return project.state(_FOLDER, f"{registry.as_file_name(branch)}.{part}")


def read(project: Project, branch: str) -> ReviewHold | None:
    """Reads the branch's hold, even if the branch has moved on since."""
    return state_files.load(locate(project, branch, "hold"), ReviewHold)


def save(project: Project, hold: ReviewHold) -> None:
    state_files.save(locate(project, hold.branch, "hold"), hold)


def drop(project: Project, branch: str) -> None:
    for part in _PARTS:
        files.remove(locate(project, branch, part))


def sweep(project: Project) -> None:
    """Removes the files that belong to no hold, since they may have a secret. A kill or a power cut leaves such."""
    folder = project.state(_FOLDER)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        path = os.path.join(folder, name)
        if name.startswith("seen-") or state_files.load(f"{os.path.splitext(path)[0]}.hold", ReviewHold):
            continue
        with contextlib.suppress(OSError):
            if os.path.getmtime(path) < time.time() - _WRITING_SECONDS:
                os.unlink(path)


def list_all(project: Project) -> list[ReviewHold]:
    """Lists the holds, oldest first, with those that no longer stand."""
    paths = (project.state(_FOLDER, name) for name in files.names_in(project.state(_FOLDER)) if name.endswith(".hold"))
    return sorted(filter(None, (state_files.load(path, ReviewHold) for path in paths)), key=lambda hold: hold.since)


def stands(project: Project, hold: ReviewHold) -> bool:
    """Says whether the branch is still as it was finished: at that tip, and in a worktree with that plan and target."""
    if project.repo.resolve(refs.HEADS + hold.branch) != hold.tip:
        return False
    if hold.label is None:
        return True
    worktree = registry.find(project, hold.label.name)
    names = ("created", "onto", "plan", "phase")
    return worktree is not None and all(getattr(worktree.label, name) == getattr(hold.label, name) for name in names)


def list_standing(project: Project) -> list[ReviewHold]:
    return [hold for hold in list_all(project) if stands(project, hold)]


def list_overtaken(project: Project, holds: list[ReviewHold]) -> list[ReviewHold]:
    """Picks, of holds that stand, those whose tip has reached its target some other way, here or upstream."""
    overtaken = []
    for onto in dict.fromkeys(hold.onto for hold in holds):
        view, bound = project.onto(onto), [hold for hold in holds if hold.onto == onto]
        places = list(filter(None, (view.default_tip(), view.upstream_tip())))
        unlanded = set(history.commit_ids(project.repo, [hold.tip for hold in bound], places))
        overtaken += [hold for hold in bound if hold.tip not in unlanded]
    return overtaken


def find(project: Project, branch: str) -> ReviewHold | None:
    """Finds the hold on the branch as it is now."""
    hold = read(project, branch)
    return hold if hold and stands(project, hold) else None


def identify_rules(project: Project, hold: ReviewHold) -> str | None:
    """Returns a value that changes with the config and the allowed signers of the hold's target."""
    tip = project.onto(hold.onto).default_or_upstream_tip()
    return tip and project.repo.resolve(f"{tip}:.repo")


def find_news(project: Project) -> str | None:
    """Sums up all that this account's holds depend on. Returns None if `note_seen` has had that very summary."""
    own = [hold for hold in list_all(project) if hold.account == os.geteuid()]
    if not own:
        return None
    standing = [hold for hold in own if stands(project, hold)]
    overtaken = list_overtaken(project, standing)
    holds = [(hold.tip, hold.since, hold in standing, hold in overtaken, identify_rules(project, hold)) for hold in own]
    summary = repr((project.repo.resolve(NOTES_PREFIX + VerdictRecord.NOTES), holds))
    return None if summary == files.read_line(_locate_seen(project)) else summary


def note_seen(project: Project, summary: str) -> None:
    files.write_atomically(_locate_seen(project), summary.encode())


def _locate_seen(project: Project) -> str:
    return project.state(_FOLDER, f"seen-{os.geteuid()}")
