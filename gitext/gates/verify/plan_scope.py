"""Requires that work keeps to the plan which its landing record names."""

from __future__ import annotations

from gitext.gates.verify.span import Finding, Span
from gitext.git import history
from gitext.git.history import Commit
from gitext.plans import revisions
from gitext.plans.approvals import gate, landed
from gitext.plans.approvals.rules import PlanFault, judge_unplanned
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.value import Value

_TO_RECORD = (
    "Land it with finish, which records its plan. After a forge's merge: git repo worktree prune && git repo sync"
)


class _Work(Value):
    """Commits that landed, or were proposed, together. Without a record, the rest of the range."""

    record: LandingRecord | None
    commits: tuple[Commit, ...]


def require_plan_scope(span: Span) -> list[Finding]:
    """Returns a finding for each way in which landed or proposed work departs from its plan."""
    rules, records = span.config.plans, span.landings
    if rules.require == "off" and not any(record.plan for record in records):
        return []

    project, findings = span.project, []
    judging = gate.PlanGate(project, rules, span.base)
    merged = {record.original_tip for record in records if not record.proposed}
    for work in _group_by_landing(span, records):
        record, files = work.record, gate.files_of(project, work.commits)
        if record is None:
            faults = [
                fault.replace(missing=True, remediation=_TO_RECORD) for fault in judge_unplanned(rules.require, files)
            ]
        elif record.plan is None:
            faults = judge_unplanned(rules.require, files)
        elif isinstance(plan := gate.load_or_fault(project, record.plan), PlanFault):
            faults = [plan]
        else:
            # What has landed answers to the scope of that day. A proposal has yet to land, and answers to today's.
            if record.scope not in (None, plan.scope) and (not record.proposed or record.subject in merged):
                plan = revisions.load_by_scope(project, plan.id, record.scope or "") or plan
            faults = judging.judge(plan, record.phase, files, span.tip if record.proposed else record.subject)
            if record.scope == plan.scope and not any(record.subject in each.commits for each in span.overrides):
                faults = _leave_siblings_to_the_landing(span, plan.id, faults)
        findings += [Finding(commit=work.commits[-1].id, **vars(fault)) for fault in faults]
    return findings


def _leave_siblings_to_the_landing(span: Span, plan_id: str, faults: list[PlanFault]) -> list[PlanFault]:
    """Drops the faults that a sibling is not here, as in CI. The gate that wrote the landing record could see it."""
    unseen = [fault for fault in faults if fault.code == "SIBLING_MISSING"]
    for fault in unseen:
        span.project.listener.warn(f"{plan_id} passes on the word of its landing record. {fault.message}")
    return [fault for fault in faults if fault not in unseen]


def _group_by_landing(span: Span, records: list[LandingRecord]) -> list[_Work]:
    """Groups the commits by the last landing that covers each, so a second proposal replaces the first."""
    position = {commit.id: number for number, commit in enumerate(span.commits)}
    owners: dict[str, LandingRecord] = {}
    for record in sorted(records, key=lambda record: (record.plan is not None, position[record.subject], record.time)):
        owners |= dict.fromkeys(_covered_commits(span, record), record)
    for commit in span.commits:
        # Plain git can push more commits to a pull request.
        parent = owners.get(commit.parents[0]) if commit.parents else None
        if commit.id not in owners and parent and parent.proposed:
            owners[commit.id] = parent
    grouped: dict[LandingRecord | None, list[Commit]] = {}
    for commit in span.judged:
        grouped.setdefault(owners.get(commit.id) or _find_squashed_proposal(span, commit), []).append(commit)
    return [_Work(record=record, commits=tuple(commits)) for record, commits in grouped.items()]


def _covered_commits(span: Span, record: LandingRecord) -> list[str]:
    """Lists the commits that a landing record is about."""
    start = record.base or record.merged_onto
    if not (start and span.project.repo.find(f"{start}^{{commit}}")):
        return [record.subject]
    return history.commit_ids(span.project.repo, [record.subject], [start, *filter(None, [span.base])])


def _find_squashed_proposal(span: Span, commit: Commit) -> LandingRecord | None:
    """Finds the proposal with the commit's very content, as CI sees a forge's merge before a clone records it."""
    if span.config.plans.require == "off" or len(commit.parents) != 1:
        return None

    proposals = store.read_many(span.project, LandingRecord, landed.proposals_of(span.project, commit.tree))
    return next((record for record in reversed(proposals) if record.plan and record.base == commit.parents[0]), None)
