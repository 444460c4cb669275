"""Reads delegations. Each is a person's leave for their agents to approve plans, until a set time."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.git import fast_import
from gitext.project.actors import same_actor
from gitext.project.project import Project
from gitext.project.records import ranking, store
from gitext.project.records.kinds import ApprovalRecord, AwayRecord
from gitext.project.records.model import now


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
    running = [leave for leave in find_unended(records_by(records, actor)) if when < leave.until]
    return min(running, key=lambda leave: leave.until, default=None)


def find_covering(records: Sequence[AwayRecord], approval: ApprovalRecord) -> AwayRecord | None:
    """Gives the delegation that an agent's approval names, if the approval was given while that ran."""
    own = records_by(records, approval.actor)
    leave = next((record for record in own if record.id == approval.away), None)
    if leave is None or leave.until <= approval.time:
        return None
    unaware = [record for record in own if approval.id not in (ranking.seen_by(record) or ())]
    # No clock can prove that an approval came before an end that had not seen it.
    if any(record.is_end and leave in _records_replaced_by(record, own) for record in unaware):
        return None
    earlier = [record for record in unaware if record.time <= approval.time]
    return leave if leave in find_unended([leave, *earlier]) else None


def records_by(records: Sequence[AwayRecord], actor: str) -> list[AwayRecord]:
    """Returns the delegations and ends that the actor wrote."""
    return [record for record in records if same_actor(record.actor, actor)]


def find_unended(own: Sequence[AwayRecord]) -> list[AwayRecord]:
    """Returns those of one actor's delegations that nothing has replaced or ended."""
    leaves = ranking.find_unreplaced(own)
    return [] if any(leave.is_end for leave in leaves) else [leave for leave in leaves if leave.via is None]


def _records_replaced_by(record: AwayRecord, own: Sequence[AwayRecord]) -> list[AwayRecord]:
    seen = ranking.seen_by(record) or ()
    return ranking.find_unreplaced([other for other in own if other.id in seen])


def current(project: Project) -> AwayRecord | None:
    return in_force(read_delegations(project), project.actor, now())


def format_time(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"
