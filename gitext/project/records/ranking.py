"""Decides which record counts where several answer one question. All of this is pure.

A record replaces those that its writer had seen, whatever the clocks say. Of the records that nothing replaced, the
worst counts. Say one clone records a failure, and another a pass without having fetched it: the failure counts. Once
the second clone has fetched and records a pass again, that pass names both and counts.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from gitext.project.records.model import RankedRecord, just_after

RankedT = TypeVar("RankedT", bound=RankedRecord)

# A reader may distrust the record that replaced another, so a writer also names some that are replaced already.
_RECENT_NAMED = 20
# With more ids than this, a line could outgrow its 64 KB.
_MOST_NAMED = 2000


def rank_after(record: RankedT, seen: Iterable[RankedT], also_seen: Iterable[RankedRecord] = ()) -> RankedT:
    """Gives the record as it must be written, and signed, to replace the seen records of its question.

    Its time moves past theirs too, so that a reader who goes by time alone agrees.
    """
    rivals = _oldest_first(other for other in seen if other.question == record.question)
    named: list[RankedRecord] = [*also_seen, *rivals[-_RECENT_NAMED:], *find_unreplaced(rivals)]
    after = tuple(sorted({other.id for other in named[-_MOST_NAMED:]}))
    salt = os.urandom(8).hex()
    time = max(record.time, just_after(rivals[-1].time)) if rivals else record.time
    return record.replace(id=_id_for(salt, after), salt=salt, after=after, time=time)


def pick_standing(records: Iterable[RankedT]) -> list[RankedT]:
    """Gives the record that counts for each question, oldest first."""
    winners = (
        max(find_unreplaced(rivals), key=lambda record: (record.severity, record.time, record.id))
        for rivals in by_question(records)
    )
    return _oldest_first(winners)


def by_question(records: Iterable[RankedT]) -> list[list[RankedT]]:
    rivals: dict[Hashable, list[RankedT]] = {}
    for record in records:
        rivals.setdefault(record.question, []).append(record)
    return list(rivals.values())


def find_unreplaced(rivals: Sequence[RankedT]) -> list[RankedT]:
    """Gives those records of one question that no other had seen, oldest first.

    A record that does not say what its writer saw is taken to have seen all that have an earlier time.
    """
    named = {record.id: seen for record in rivals if (seen := seen_by(record)) is not None}
    replaced = {earlier for seen in named.values() for earlier in seen}
    ordered = _oldest_first(rivals)
    for position in reversed(range(len(ordered))):
        silent = ordered[position].id
        if silent not in named:
            earlier = {record.id for record in ordered[:position]} - {silent}
            replaced |= {other for other in earlier if silent not in named.get(other, ())}
            break
    return [record for record in ordered if record.id not in replaced] or ordered


def seen_by(record: RankedRecord) -> tuple[str, ...] | None:
    """Gives the ids that the record names, or None if its own id does not vouch for them."""
    if record.after is None or record.id != _id_for(record.salt or "", record.after):
        return None
    return record.after


def _id_for(salt: str, after: Sequence[str]) -> str:
    import hashlib

    return hashlib.sha256(" ".join([salt, *after]).encode(errors="replace")).hexdigest()[:16]


def _oldest_first(records: Iterable[RankedT]) -> list[RankedT]:
    return sorted(records, key=lambda record: (record.time, record.id))
