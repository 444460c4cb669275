"""Checks the commits that a pull request is to propose, moves the local branch to them, and records the proposal."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.checks.results import GateResult
from gitext.errors import GitextError
from gitext.git import refs
from gitext.git.refs import RefUpdate
from gitext.git.remotes import RemoteBranch
from gitext.project.actors import same_actor
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.project.records.model import Record, timestamp
from gitext.workflow.landing import (
    branch_move,
    cleanup,
    finish_checks,
    plan_gate,
    queue,
    reports,
)
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.replay import Replayed
from gitext.workflow.landing.request import AdmittedRequest, Landed, LandingRequest


def check_and_record(
    project: Project,
    request: LandingRequest,
    base: RemoteBranch,
    admitted: AdmittedRequest,
    replayed: Replayed,
    landed: Landed,
) -> Finished:
    """Checks the replayed branch, moves the local one there, and records the proposal."""
    project.listener.progress(f"Checking {request.branch}")
    result, config = finish_checks.run_checks(project, replayed.tip, admitted.checked_by, base=admitted.default_tip)
    if not result.passed:
        raise _assign_blame(project, result, admitted, config)
    admitted = plan_gate.judge(project, admitted)
    landing, *overrides = reports.build_records(project, admitted, replayed, replayed.tip, result)
    is_recorded = (
        replayed.tip == request.tip
        and find_own_proposals(project, request, replayed.tip)
        and _has_same_plan_on_record(project, landing)
    )
    if admitted.squashed:
        cleanup.keep_whole_branch(project, request)
    records = [] if is_recorded else [landing.replace(proposed=True), *overrides]
    move_branch(project, request, base, replayed, landed, records)
    return cleanup.describe_finish(project, request, landed.replace(checks=reports.summarize_checks(result)))


def _assign_blame(
    project: Project, failed: GateResult, admitted: AdmittedRequest, config: Config | None
) -> GitextError:
    """Builds the error for failed checks, which the branch may have found on the default branch."""
    if not admitted.changes_config:
        without, _ = finish_checks.run_checks(project, admitted.default_tip, admitted.checked_by)
        if not without.passed:
            return finish_checks.blame_default_branch(without, admitted, project.default_branch)
    return finish_checks.blame_branch(failed, admitted, config)


def move_branch(
    project: Project,
    request: LandingRequest,
    base: RemoteBranch,
    replayed: Replayed,
    landed: Landed,
    records: Sequence[Record],
) -> None:
    """Moves the local branch to its replayed tip, and stores the records."""
    if replayed.tip == request.tip:
        store.append(project, records)
        return
    if landed.left_out:
        cleanup.keep_whole_branch(project, request)
    move = RefUpdate(ref=refs.HEADS + request.branch, old=request.tip, new=replayed.tip)
    with queue.landing_lock(project):
        branch_move.complete_interrupted(project)
        branch_move.advance(project, move, f"gitext: rebase onto {base.name}", add=records)


def find_own_proposals(project: Project, request: LandingRequest, commit: str | None) -> list[str]:
    """Returns the commit, once for each record that this actor proposed it from this worktree."""
    records = store.read(project, LandingRecord, commit) if commit else []
    created = request.label.created if request.label else 0
    mine = (record for record in records if record.branch == request.branch and same_actor(record.actor, request.actor))
    return [record.subject for record in mine if record.proposed and record.time >= timestamp(created)]


def _has_same_plan_on_record(project: Project, landing: Record) -> bool:
    """Says whether the commit's last record names the same plan, scope and phase as `landing`."""
    last = store.read(project, LandingRecord, landing.subject)[-1]
    return all(getattr(last, name) == getattr(landing, name) for name in ("plan", "scope", "phase"))
