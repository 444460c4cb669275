"""Begins and ends a delegation, which is a person's leave for their agents to approve plans."""

from __future__ import annotations

import time

from gitext.errors import UsageError
from gitext.plans.approvals import index
from gitext.plans.approvals.delegations import current, find_unended, read_delegations, records_by, subject
from gitext.plans.merge import record_sync
from gitext.project import override
from gitext.project.project import Project
from gitext.project.records import ranking, store
from gitext.project.records.kinds import ApprovalRecord, AwayRecord
from gitext.project.records.model import now, timestamp
from gitext.project.records.signatures import sign

MAX_DAYS = 14
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def begin(project: Project, duration: str, reason: str | None) -> AwayRecord:
    """Records that the actor's agents may approve plans for a duration such as `8h`."""
    override.refuse_agent(project, "let agents approve plans")
    until = timestamp(time.time() + _parse_duration(duration))
    record_sync.fetch_if_possible(project)
    record = AwayRecord.new(project, subject(project), until=until, reason=reason)
    # A time that was moved past `until` would make it an end.
    record = sign(project, _rank_after_others(project, record).replace(time=record.time))
    store.append(project, [record])
    return record


def end(project: Project) -> AwayRecord | None:
    """Ends the actor's delegation, and returns it. Ending needs no trust, so an agent may do it too."""
    record_sync.fetch_if_possible(project)
    if ended := current(project):
        record = AwayRecord.new(project, subject(project), until=min(now(), ended.time))
        store.append(project, [_rank_after_others(project, record)])
    return ended


def _rank_after_others(project: Project, record: AwayRecord) -> AwayRecord:
    """Makes the record follow the actor's earlier ones.

    It also names the approvals that were given under the delegations which it replaces, so that they stay valid.
    """
    own = records_by(read_delegations(project), project.actor)
    leaves = {leave.id for leave in find_unended(own)}
    scopes = index.subjects_with_a_plan(project.repo, index.APPROVALS) if leaves else ()
    approvals = store.read_many(project, ApprovalRecord, scopes, withdrawn_too=True)
    return ranking.rank_after(record, own, [approval for approval in approvals if approval.away in leaves])


def _parse_duration(duration: str) -> int:
    text = duration.strip().lower()
    amount, unit = text[:-1].strip(), text[-1:]
    seconds = int(amount) * _SECONDS.get(unit, 0) if amount.isdecimal() and len(amount) < 10 else 0
    if not 0 < seconds <= MAX_DAYS * _SECONDS["d"]:
        raise UsageError(
            "USAGE",
            f'"{duration}" is not a time of up to {MAX_DAYS} days, such as 30m, 8h or 2d.',
            remediation="git repo away 8h",
        )
    return seconds
