"""A person's leave for their agents to approve plans, until a set time."""

from __future__ import annotations

import time

from gitext import override
from gitext.errors import UsageError
from gitext.git import authoring
from gitext.policy.actors import same_actor
from gitext.project import Project
from gitext.records import store
from gitext.records.model import now, timestamp
from gitext.records.plans import AwayRecord
from gitext.records.signing import signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MAX_DAYS = 14
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def subject(project: Project) -> str:
    return authoring.blob_id(project.repo, b"")


def recorded(project: Project) -> list[AwayRecord]:
    """Tombstones are not signed, so one must not bring back a delegation by withdrawing its end."""
    return store.read_many(project, AwayRecord, [subject(project)], withdrawn_too=True)


def in_force(records: Sequence[AwayRecord], actor: str, when: str) -> AwayRecord | None:
    own = [record for record in records if same_actor(record.actor, actor) and record.time <= when]
    return own[-1] if own and own[-1].via is None and when < own[-1].until else None


def current(project: Project) -> AwayRecord | None:
    return in_force(recorded(project), project.actor, now())


def begin(project: Project, duration: str, reason: str | None) -> AwayRecord:
    override.refuse_agent(project, "let agents approve plans")
    until = timestamp(time.time() + _seconds(duration))
    record = signed(project, AwayRecord.new(project, subject(project), until=until, reason=reason))
    store.append(project, [record])
    return record


def end(project: Project) -> AwayRecord | None:
    """Gives the delegation that was ended. Ending needs no trust, so an agent may do it too."""
    if ended := current(project):
        store.append(project, [AwayRecord.new(project, subject(project), until=now())])
    return ended


def shown(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"


def _seconds(duration: str) -> int:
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
