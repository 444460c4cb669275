"""A person's leave for their agents to approve plans, until a set time."""

from __future__ import annotations

import time
from collections.abc import Sequence

from gitext.errors import UsageError
from gitext.git import fast_import
from gitext.plans.approvals import index
from gitext.plans.merge import record_sync
from gitext.project import override
from gitext.project.actors import same_actor
from gitext.project.project import Project
from gitext.project.records import ranking, store
from gitext.project.records.kinds import ApprovalRecord, AwayRecord
from gitext.project.records.model import now, timestamp
from gitext.project.records.signatures import sign

MAX_DAYS = 14
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def subject(project: Project) -> str:
    """Returns the blob that delegations are notes on, which is the empty one."""
    return fast_import.blob_id(project.repo, b"")


def read_delegations(project: Project) -> list[AwayRecord]:
    """Returns every delegation and end, withdrawn ones too.

    Tombstones are not signed, so one must not bring back a delegation by withdrawing its end.
    """
    return store.read_many(project, AwayRecord, [subject(project)], withdrawn_too=True)


def in_force(records: Sequence[AwayRecord], actor: str, when: str) -> AwayRecord | None:
    """Gives the actor's delegation at that time. Of several that did not see each other, the shortest counts."""
    running = [leave for leave in _unended_delegations(_records_by(records, actor)) if when < leave.until]
    return min(running, key=lambda leave: leave.until, default=None)


def find_covering(records: Sequence[AwayRecord], approval: ApprovalRecord) -> AwayRecord | None:
    """Gives the delegation that an agent's approval names, if the approval was given while that ran."""
    own = _records_by(records, approval.actor)
    leave = next((record for record in own if record.id == approval.away), None)
    if leave is None or leave.until <= approval.time:
        return None
    unaware = [record for record in own if approval.id not in (ranking.seen_by(record) or ())]
    # No clock can prove that an approval came before an end that had not seen it.
    if any(record.is_end and leave in _records_replaced_by(record, own) for record in unaware):
        return None
    earlier = [record for record in unaware if record.time <= approval.time]
    return leave if leave in _unended_delegations([leave, *earlier]) else None


def _records_by(records: Sequence[AwayRecord], actor: str) -> list[AwayRecord]:
    return [record for record in records if same_actor(record.actor, actor)]


def _unended_delegations(own: Sequence[AwayRecord]) -> list[AwayRecord]:
    leaves = ranking.find_unreplaced(own)
    return [] if any(leave.is_end for leave in leaves) else [leave for leave in leaves if leave.via is None]


def _records_replaced_by(record: AwayRecord, own: Sequence[AwayRecord]) -> list[AwayRecord]:
    seen = ranking.seen_by(record) or ()
    return ranking.find_unreplaced([other for other in own if other.id in seen])


def current(project: Project) -> AwayRecord | None:
    return in_force(read_delegations(project), project.actor, now())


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
    own = _records_by(read_delegations(project), project.actor)
    leaves = {leave.id for leave in _unended_delegations(own)}
    scopes = index.subjects_with_a_plan(project.repo, index.APPROVALS) if leaves else ()
    approvals = store.read_many(project, ApprovalRecord, scopes, withdrawn_too=True)
    return ranking.rank_after(record, own, [approval for approval in approvals if approval.away in leaves])


def format_time(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"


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
