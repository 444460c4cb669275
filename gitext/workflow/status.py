"""Gathers how each worktree stands, and what waits for a person. It takes no lock and changes nothing."""

from __future__ import annotations

import itertools
import os
from concurrent.futures import ThreadPoolExecutor

from gitext.checks.pass_lookup import FinishState, read_check_state
from gitext.git import diffs, history, worktrees
from gitext.git.process import GitError
from gitext.plans.work import journal
from gitext.plans.work.board import BLOCKED, MISSING, UNAPPROVED, Board
from gitext.project import presence, registry, review_holds
from gitext.project.config.model import Config
from gitext.project.presence import Occupant
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.value import Value
from gitext.workflow.conflicts.prediction import PendingWork, Prediction, list_stack, predict_conflicts
from gitext.workflow.landing import outcomes, queue_overview
from gitext.workflow.landing.outcomes import Outcome
from gitext.workflow.worktrees import stacks
from gitext.workflow.worktrees.standing import Standing, recall_standing


class Waiting(Value):
    """A plan or a branch that only a person can move on."""

    plan: str | None
    title: str
    branch: str | None = None
    """The branch, if it waits for review."""
    code: str
    message: str
    command: str | None


class WorktreeStatus(Value):
    name: str
    path: str
    branch: str | None
    onto: str | None = None
    """The branch that it lands on, and is measured against, unless that is the default branch."""
    owner: str
    plan: str | None
    state: str
    """One of "ready", "missing", "detached", or the git operation that it is in the middle of."""
    uncommitted: tuple[str, ...]
    ahead: int
    behind: int
    checks: FinishState
    """How the checks stand for its last commit; "none" if there are no checks."""
    queue_position: int | None
    held: bool = False
    """Whether it waits for review."""
    outcome: Outcome | None
    """How its last landing ended, unless it has been queued again or its tip has changed."""
    files: tuple[str, ...]
    """All that it changes, committed or not."""
    overlaps: dict[str, list[str]] = {}
    """The files that it shares with each other worktree outside its stack."""
    parent: str | None = None
    """The worktree that it is stacked on, until that lands."""
    conflicts: tuple[str, ...] = ()
    """The files that would conflict with its target, or with its parent, even under the landing's rules."""
    rivals: dict[str, list[str]] = {}
    """The files that would conflict likewise once each other worktree has landed."""
    agents: tuple[Occupant, ...] = ()
    """The live sessions in it, or else the last one that went."""


class _Gathered(Value):
    """A worktree's status before it is compared with the others, and what the comparison needs."""

    status: WorktreeStatus
    worktree: Worktree
    tip: str | None
    standing: Standing


class TargetStatus(Value):
    """A branch other than the default one that work lands on."""

    branch: str
    tip: str | None
    unpushed: int | None
    unpulled: int | None


class Overview(Value):
    workflow: str
    default_branch: str
    default_tip: str | None
    unpushed: int | None
    """How many commits the default branch is ahead of its upstream; None without one."""
    unpulled: int | None
    targets: tuple[TargetStatus, ...] = ()
    """The other targets that have a worktree, or commits to push."""
    landing: str | None
    """What the lander is running."""
    unserved: tuple[str, ...]
    """Sentences about the queued branches that no lander is at work for."""
    worktrees: tuple[WorktreeStatus, ...]
    waiting: tuple[Waiting, ...]
    agents: tuple[Occupant, ...] = ()
    """The live sessions that are in none of the worktrees."""


def gather_overview(project: Project) -> Overview:
    config = project.gate_config()
    tip, upstream = project.default_tip(), project.upstream_tip()
    queue = queue_overview.gather_queue(project)
    queued = {waiting.branch: waiting.position for waiting in queue.branches}
    with ThreadPoolExecutor() as pool:
        distance = pool.submit(_count_unpushed_and_unpulled, project, tip, upstream)
        waiting = pool.submit(_list_waiting, project)
        managed = registry.list_managed(project)
        found = list(pool.map(lambda worktree: _gather_status(project, worktree, config, tip, queued), managed))
    unpushed, unpulled = distance.result()
    overview = Overview(
        workflow=config.workflow,
        default_branch=project.default_branch,
        default_tip=tip,
        unpushed=unpushed,
        unpulled=unpulled,
        targets=_list_targets(project, managed),
        landing="; ".join(run.description for run in queue.runs) or None,
        unserved=tuple(queue_overview.describe_unserved(queue)),
        worktrees=_compare_work(project, found),
        waiting=waiting.result(),
    )
    return _add_agents(project, overview, managed)


def _add_agents(project: Project, overview: Overview, managed: list[Worktree]) -> Overview:
    sessions = presence.list_sessions(project)
    found = {one.name: presence.list_occupants(sessions, one.path, one.checkout.git_dir) for one in managed}
    paths = {os.path.realpath(worktree.path) for worktree in managed}
    return overview.replace(
        worktrees=tuple(status.replace(agents=found[status.name]) for status in overview.worktrees),
        agents=presence.list_live([session for session in sessions if session.worktree not in paths], sessions),
    )


def _list_targets(project: Project, managed: list[Worktree]) -> tuple[TargetStatus, ...]:
    in_use = {worktree.label.onto for worktree in managed}
    found = []
    for view in project.list_views()[1:]:
        tip = view.default_or_upstream_tip()
        unpushed, unpulled = _count_unpushed_and_unpulled(view, tip, view.upstream_tip())
        if unpushed or view.target in in_use:
            found.append(TargetStatus(branch=view.default_branch, tip=tip, unpushed=unpushed, unpulled=unpulled))
    return tuple(found)


def _list_waiting(project: Project) -> tuple[Waiting, ...]:
    """Lists the branches that wait for review, the plans that were handed off, and those that cannot be started."""
    board = Board(project)
    held = tuple(_describe_hold(hold) for hold in review_holds.list_standing(project) if hold.unreviewed)
    if not board.open:
        return held

    blocked = [
        Waiting(plan=entry.id, title=entry.title, code=blocker.code, message=blocker.message, command=blocker.command)
        for entry in board.ranked()
        for blocker in entry.blockers
        if blocker.code in (UNAPPROVED, BLOCKED, MISSING)
    ]
    handed_off = [
        Waiting(
            plan=plan_id,
            title=board.open[plan_id].title,
            code="handoff",
            message=f"{handoff.actor} handed it off.",
            command=f"git repo pickup {plan_id}",
        )
        for plan_id, handoff in journal.find_waiting_handoffs(project, board).items()
    ]
    return (*held, *handed_off, *blocked)


def _describe_hold(hold: review_holds.ReviewHold) -> Waiting:
    return Waiting(
        plan=hold.label.plan if hold.label else None,
        title=hold.title,
        branch=hold.branch,
        code="review",
        message=f"{hold.name} waits for review{f' at {hold.pull_request}' if hold.pull_request else ''}.",
        command=hold.brief_command,
    )


def _count_unpushed_and_unpulled(
    project: Project, tip: str | None, upstream: str | None
) -> tuple[int | None, int | None]:
    return history.ahead_behind(project.repo, tip, upstream) if tip and upstream else (None, None)


def _gather_status(
    project: Project, worktree: Worktree, config: Config, default_tip: str | None, queued: dict[str, int]
) -> _Gathered:
    project = registry.view_for(project, worktree.label)
    if project.target:
        config, default_tip = project.gate_config_or_defaults(), project.default_or_upstream_tip()
    checkout = worktree.checkout
    tip = project.repo.resolve(checkout.head)
    state, uncommitted = _read_working_state(project, worktree)
    standing = recall_standing(project, worktree, tip, default_tip)
    outcome = None
    if tip and checkout.branch and checkout.branch not in queued:
        outcome = outcomes.find_last(project, checkout.branch, tip, worktree.label)
    status = WorktreeStatus(
        name=worktree.name,
        path=worktree.path,
        branch=checkout.branch,
        onto=project.target,
        owner=worktree.label.owner,
        plan=worktree.label.plan,
        state=state,
        uncommitted=tuple(uncommitted),
        ahead=standing.ahead,
        behind=standing.behind,
        checks=read_check_state(project, tip, config) if tip else "unknown",
        queue_position=queued.get(checkout.branch or ""),
        held=review_holds.find(project, checkout.branch or "") is not None,
        outcome=outcome,
        files=tuple(sorted({*standing.paths, *uncommitted})),
    )
    return _Gathered(status=status, worktree=worktree, tip=tip, standing=standing)


def _read_working_state(project: Project, worktree: Worktree) -> tuple[str, list[str]]:
    """Returns the worktree's state, and the files that have uncommitted changes."""
    there = worktree.checkout.open(project.repo)
    try:
        state = worktrees.operation_in_progress(there) or ("ready" if worktree.checkout.branch else "detached")
        return state, diffs.uncommitted(there, each_file=True)
    except GitError:
        # A `finish` can take a worktree away at any moment.
        if worktree.checkout.exists:
            raise
        return "missing", []
    finally:
        there.close()


def _compare_work(project: Project, gathered: list[_Gathered]) -> tuple[WorktreeStatus, ...]:
    """Gives each status its overlaps and its conflicts. Only worktrees with the same target are compared."""
    names = {stacks.get_branch(item.worktree): item.worktree.name for item in gathered}
    compared = {}
    for onto in {item.status.onto for item in gathered}:
        group = [item for item in gathered if item.status.onto == onto]
        parents = {item.status.name: names.get(item.standing.parent or "") for item in group}
        overlaps = _find_overlaps([item.status for item in group], parents)
        predictions = _predict(project.onto(onto), group, parents)
        for status in (item.status for item in group):
            prediction = predictions.get(status.name, Prediction())
            compared[status.name] = status.replace(
                parent=parents[status.name],
                overlaps=overlaps[status.name],
                conflicts=prediction.with_target,
                rivals=prediction.with_others,
            )
    return tuple(compared[item.status.name] for item in gathered)


def _find_overlaps(statuses: list[WorktreeStatus], parents: dict[str, str | None]) -> dict[str, dict[str, list[str]]]:
    """Finds the files that each worktree shares with each other one, but for those below or above it in its stack."""
    below = {name: list_stack(name, parents) for name in parents}
    touching: dict[str, list[str]] = {}
    for status in statuses:
        for path in status.files:
            touching.setdefault(path, []).append(status.name)
    overlaps: dict[str, dict[str, list[str]]] = {status.name: {} for status in statuses}
    for path, names in touching.items():
        for name, other in itertools.permutations(names, 2):
            if other not in below[name] and name not in below[other]:
                overlaps[name].setdefault(other, []).append(path)
    return overlaps


def _predict(project: Project, group: list[_Gathered], parents: dict[str, str | None]) -> dict[str, Prediction]:
    """Predicts conflicts, leaving out the worktrees that are in the middle of a git operation."""
    pending = [
        PendingWork(
            name=item.status.name,
            checkout=item.worktree.checkout,
            base=item.standing.base or item.tip,
            tip=item.tip,
            paths=item.status.files,
            uncommitted=item.status.uncommitted,
            parent=parents[item.status.name],
        )
        for item in group
        if item.tip and item.status.state in ("ready", "detached")
    ]
    target_tip = project.default_or_upstream_tip()
    try:
        return predict_conflicts(project, project.gate_config_or_defaults(), target_tip, pending) if target_tip else {}
    except GitError as error:
        # Merging writes objects, which a sandbox may forbid.
        project.listener.warn(f"Conflicts could not be predicted, as {error.message}")
        return {}
