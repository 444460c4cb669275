"""Remembers how each landing ended: for the branch's worktree, for its owner's inbox and for the statistics.

Nothing here takes a lock, so a stopped reader cannot hold up the lander.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import time
from typing import Any, Literal, cast

from gitext import files
from gitext.checks import inbox
from gitext.checks.triggers.model import find_triggers
from gitext.git import refs
from gitext.project import registry, review_holds, state_files
from gitext.project.console import spell
from gitext.project.project import Project
from gitext.project.registry import Label
from gitext.text import excerpt, one_line
from gitext.value import Value
from gitext.workflow.landing.request import Declined, Landed, LandingRequest, spell_finish
from gitext.workflow.worktrees import own_work

OutcomeState = Literal["landed", "conflict", "failed", "cancelled"]

_LATEST = "outcomes"
_HISTORY = "outcome-history"
_MOST_IN_HISTORY = 1000
_STATES: dict[str, OutcomeState] = {"CONFLICT": "conflict", "LANDING_WITHDRAWN": "cancelled"}
_LONGEST_REASON = 500
_MOST_TESTS_KEPT = 20


class Outcome(Value):
    """How the attempt to land one tip of a branch ended."""

    branch: str
    tip: str
    state: OutcomeState
    code: str | None
    """The refusal's code, or None for a branch that landed."""
    message: str
    remediation: str
    failed_tests: tuple[str, ...] = ()
    """The first twenty, where the check left a report."""
    log: str | None = None
    cancelled_by: str | None = None
    """Who ran `queue cancel`. Ctrl-C withdraws a branch too, but some agent hosts send that at a time limit."""
    arrived: float
    ended: float

    @property
    def reason(self) -> str:
        """The message as one short line that is safe to show."""
        return excerpt(one_line(self.message), _LONGEST_REASON)

    @property
    def needs_new_commits(self) -> bool:
        """Whether the fault is in the branch. The cause of any other refusal may have gone since."""
        return self.code in ("CONFLICT", "CHECK_FAILED")


class LatestOutcome(Value):
    """A branch's last outcome, with what tells its worktree from a later one of the same name."""

    outcome: Outcome
    worktree_created: float | None
    message_id: str
    """The message about it in the owner's inbox."""


def record(
    project: Project, request: LandingRequest, outcome: Landed | Declined, *, arrived: float, is_news: bool = True
) -> None:
    """Keeps the outcome and tells the owner's inbox. Call it before a waiter can see the outcome.

    The inbox gets no message unless `is_news`, which is false where the owner hears of the outcome directly.
    A second call for the same arrival and state does nothing. A failure to write only warns: the landing stands.
    """
    ended = _describe(project, request, outcome, arrived)
    # A lander that repeats a killed one's answer gives the message the same id, so there is never a second.
    message_id = f"{int(arrived * 1e9)}-{hash_branch(request.branch)[:8]}"
    is_noted = False
    try:
        earlier = _load_latest(project, request.branch)
        if earlier and (earlier.outcome.arrived, earlier.outcome.state) == (arrived, ended.state):
            return
        if earlier:
            inbox.retract(project, earlier.message_id)
        # A trigger's message says that the branch has landed, but not why one was refused.
        if is_news and not (isinstance(outcome, Landed) and find_triggers(project, "landed")):
            inbox.post(project, _write_message(request, ended, outcome).replace(id=message_id))
        created = request.label.created if request.label else None
        latest = LatestOutcome(outcome=ended, worktree_created=created, message_id=message_id)
        state_files.save(_locate_latest(project, request.branch), latest)
        is_noted = True
        if isinstance(outcome, Declined) or outcome.commits:
            state_files.save(project.state(_HISTORY, f"{arrived:017.6f}-{hash_branch(request.branch)}"), ended)
            _forget_old(project)
    except OSError as error:
        if not is_noted:
            # With no note of it, nothing would ever retract it.
            with contextlib.suppress(OSError):
                inbox.retract(project, message_id)
        project.listener.warn(f"The outcome of {request.branch} could not be noted for `status`: {error}")


def acknowledge(project: Project, request: LandingRequest) -> None:
    """Takes out of the inbox an outcome that this process is reporting.

    A refusal stays there if this process acts for someone else, as it is the owner who has to mend the branch.
    """
    latest = _load_latest(project, request.branch)
    if latest and (latest.outcome.state == "landed" or acts_for_owner(project, request)):
        inbox.retract(project, latest.message_id)


def acts_for_owner(project: Project, request: LandingRequest) -> bool:
    """Says whether this process reads the inbox that the branch's outcome would go to."""
    return not {request.owner, request.path}.isdisjoint(inbox.owners_here(project))


def find_last(project: Project, branch: str, tip: str, label: Label | None) -> Outcome | None:
    """Finds how the branch's last landing ended, unless the branch has moved or been held for review since."""
    latest = _load_latest(project, branch)
    if not latest or latest.outcome.tip != tip or latest.worktree_created != (label.created if label else None):
        return None
    if review_holds.find(project, branch):
        return None
    if latest.outcome.state == "landed" and label and label.is_kept_at(tip):
        return None
    # `undo` can take a landing back, and refused commits can land with another branch.
    is_still_true = own_work.has_landed(registry.view_for(project, label), branch, tip, label) == (
        latest.outcome.state == "landed"
    )
    return latest.outcome if is_still_true else None


def find_rejected_tip(project: Project, branch: str) -> str | None:
    """Finds the tip that the branch had when its last landing was refused, if that was for a reviewer's rejection."""
    latest = _load_latest(project, branch)
    return latest.outcome.tip if latest and latest.outcome.code == "VERDICT_REJECTED" else None


def list_history(project: Project) -> list[Outcome]:
    """Lists the last thousand outcomes, in order of arrival."""
    paths = (project.state(_HISTORY, name) for name in files.names_in(project.state(_HISTORY)))
    return [outcome for path in paths if (outcome := state_files.load(path, Outcome))]


def find_latest_change(project: Project) -> int | None:
    """Returns a value that changes whenever any landing ends."""
    with contextlib.suppress(FileNotFoundError):
        return os.stat(project.state(_LATEST)).st_mtime_ns
    return None


def _describe(project: Project, request: LandingRequest, outcome: Landed | Declined, arrived: float) -> Outcome:
    landed = Outcome(
        branch=request.branch,
        tip=request.tip,
        state="landed",
        code=None,
        message=f"{request.branch} has landed on {project.default_branch}.",
        remediation=spell_finish(request) if request.label else "",
        arrived=arrived,
        ended=time.time(),
    )
    if isinstance(outcome, Landed):
        return landed
    checks = cast("list[dict[str, Any]]", outcome.fields.get("checks", []))
    failed_tests = [test for check in checks for test in check.get("failed_tests", ())]
    return landed.replace(
        state=_STATES.get(outcome.code, "failed"),
        code=outcome.code,
        message=outcome.message,
        remediation=outcome.remediation,
        failed_tests=tuple(failed_tests[:_MOST_TESTS_KEPT]),
        log=outcome.fields.get("log"),
        cancelled_by=outcome.fields.get("cancelled_by"),
    )


def _write_message(request: LandingRequest, ended: Outcome, outcome: Landed | Declined) -> inbox.Message:
    message = inbox.Message(owner=request.owner, worktree=request.path, summary="")
    if isinstance(outcome, Landed):
        then = f" To clean up its worktree: {spell(ended.remediation)}" if ended.remediation else ""
        return message.replace(event="landed", summary=ended.message + then, output="\n".join(outcome.notices))
    # A refusal quotes test names and a check's output, so all of it goes where the reader takes it for data.
    summary = f"{request.branch} was not landed at {request.tip[:12]} ({outcome.code})."
    hint = [] if ended.state == "cancelled" else [spell(outcome.remediation)]
    output = "\n".join([*outcome.details, ended.reason, *hint])
    return message.replace(event="landing-failed", ok=False, summary=summary, output=output)


def hash_branch(branch: str) -> str:
    """Returns what stands for the branch in the names of files."""
    return hashlib.sha256(os.fsencode(branch)).hexdigest()[:20]


def _locate_latest(project: Project, branch: str) -> str:
    return project.state(_LATEST, hash_branch(branch))


def _load_latest(project: Project, branch: str) -> LatestOutcome | None:
    return state_files.load(_locate_latest(project, branch), LatestOutcome)


def _forget_old(project: Project) -> None:
    for name in files.names_in(project.state(_HISTORY))[:-_MOST_IN_HISTORY]:
        path = project.state(_HISTORY, name)
        old = state_files.load(path, Outcome)
        if old and project.repo.resolve(refs.HEADS + old.branch) is None:
            files.remove(_locate_latest(project, old.branch))
        files.remove(path)
