"""Appends records to notes, and reads them back."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from gitext.errors import Refusal
from gitext.git import fast_import, refs, trees
from gitext.git.repository import Repository
from gitext.project.project import Listener, Project
from gitext.project.records import notes, ranking
from gitext.project.records.kinds import KINDS
from gitext.project.records.model import MAX_LINE_BYTES, NOTES_PREFIX, VERSION, RankedRecord, Record, Tombstone
from gitext.project.records.secret_screen import refuse_in_records
from gitext.project.records.signatures import is_signed_alike
from gitext.value import Value

RecordT = TypeVar("RecordT", bound=Record)
RankedT = TypeVar("RankedT", bound=RankedRecord)


# From this many subjects on, listing a notes tree beats looking each one up.
_WORTH_LISTING = 2000

# A command has one listener, which hears of skipped records once, however many there are.
_WARNED: dict[int, Listener] = {}


class ParsedNote(Value):
    """The records in one note's blob, and why any of its lines were skipped."""

    records: tuple[Record, ...] = ()
    faults: tuple[str, ...] = ()


def read(project: Project, kind: type[RecordT], subject: str) -> list[RecordT]:
    """Returns the records of one kind on an object, oldest first, without those that were withdrawn."""
    return read_many(project, kind, [subject])


def read_many(
    project: Project, kind: type[RecordT], subjects: Collection[str], *, withdrawn_too: bool = False
) -> list[RecordT]:
    """Returns the records of one kind on several objects. Readers of signed evidence ask for `withdrawn_too`."""
    tip = project.repo.resolve(NOTES_PREFIX + kind.NOTES)
    records = [
        record
        for subject, blob in _find_note_blobs(project.repo, tip, subjects)
        for record in _read_note(project, kind.NOTES, blob)
        # Git can copy a note onto a rewritten commit, where its records must not count.
        if record.subject == subject
    ]
    tombstones = [] if withdrawn_too else [record for record in records if isinstance(record, Tombstone)]
    withdrawn = {(record.subject, record.target) for record in tombstones}
    wanted = [record for record in records if isinstance(record, kind) and (record.subject, record.id) not in withdrawn]
    return sorted(wanted, key=lambda record: (record.time, record.id))


def _find_note_blobs(repo: Repository, tip: str | None, subjects: Collection[str]) -> list[tuple[str, str]]:
    """Pairs each subject with each blob of its note."""
    if tip is None or len(subjects) < _WORTH_LISTING:
        found = notes.blobs_of_each(repo, tip, subjects)
        return [(subject, blob) for subject, blobs in found.items() for blob in blobs.values()]
    listed = notes.by_subject(repo, trees.blobs_in(repo, tip))
    return [(subject, blob) for subject in dict.fromkeys(subjects) for blob in listed.get(subject, ())]


def append(project: Project, records: Iterable[Record], *, withdraw: Iterable[Record] = ()) -> None:
    """Adds records, and tombstones for others, in one commit for each notes ref. Adding one again changes nothing."""
    additions: dict[str, dict[str, list[Record]]] = {}
    standing = (old for old in withdraw if not _is_withdrawn(project, old))
    tombstones = [(old.NOTES, Tombstone.new(project, old.subject, target=old.id)) for old in standing]
    for name, record in [*((record.NOTES, record) for record in records), *tombstones]:
        if len(record.line()) > MAX_LINE_BYTES:
            raise Refusal("RECORD_TOO_LARGE", "A record may hold at most 64 KB.", remediation="Use a shorter text.")
        if record.SCREENED:
            refuse_in_records(project, [record])
        additions.setdefault(NOTES_PREFIX + name, {}).setdefault(record.subject, []).append(record)
    if not additions:
        return
    # The swap makes the write safe. The lock only spares writers from redoing each other's work.
    with project.lock("records").to_spare_work():
        refs.retry_lost_races(lambda: _try_to_commit(project, additions))


def rank_last(project: Project, record: RankedT) -> RankedT:
    """Makes a new record replace those of its question that this clone has. It must be signed after this."""
    return ranking.rank_after(record, _find_rivals(project, record))


def _find_rivals(project: Project, record: RankedT) -> list[RankedT]:
    known = read_many(project, type(record), [record.subject], withdrawn_too=True)
    return [other for other in known if other.question == record.question]


def append_unless_repeated(project: Project, record: RankedT) -> RankedT:
    """Appends the record and returns it. If the record that counts says the same already, returns that one."""
    for earlier in ranking.pick_standing(_find_rivals(project, record)):
        if repeats(project, record, earlier) and not _is_withdrawn(project, earlier):
            return earlier
    append(project, [record])
    return record


def repeats(project: Project, record: Record, earlier: Record) -> bool:
    """Says whether the record adds nothing to the earlier one, neither a statement nor a better signature."""
    if not record.says_the_same(earlier):
        return False
    if record.signature is None or earlier.signature is None:
        return record.signature == earlier.signature

    return is_signed_alike(project, record, earlier)


def _is_withdrawn(project: Project, record: Record) -> bool:
    tip = project.repo.resolve(NOTES_PREFIX + record.NOTES)
    blobs = notes.blobs_of(project.repo, tip, record.subject).values()
    beside = (other for blob in blobs for other in _read_note(project, record.NOTES, blob))
    tombstones = (other for other in beside if isinstance(other, Tombstone))
    return any((tombstone.subject, tombstone.target) == (record.subject, record.id) for tombstone in tombstones)


def _try_to_commit(project: Project, additions: dict[str, dict[str, list[Record]]]) -> list[refs.RefUpdate] | None:
    """Commits the additions and returns the moves that it made, or None if someone else moved a notes ref first."""
    tips = {ref: project.repo.resolve(ref) for ref in additions}
    drafts = {}
    for ref, tip in tips.items():
        changes: dict[str, bytes | None] = {}
        for subject, records in additions[ref].items():
            changes |= _extend_note(project, tip, subject, records)
        if changes:
            drafts[ref] = fast_import.Draft(parents=(tip,) if tip else (), changes=changes, message="Add records")
    if not drafts:
        return []
    commits = fast_import.write_commits(project.repo, list(drafts.values()), project.actor)
    moves = [refs.RefUpdate(ref=ref, old=tips[ref], new=new) for ref, new in zip(drafts, commits, strict=True)]
    return moves if refs.try_swap(project.repo, moves, "gitext: add records") else None


def _extend_note(project: Project, tip: str | None, subject: str, records: Sequence[Record]) -> dict[str, bytes | None]:
    """Works out the changes to a notes tree that add the records to one note."""
    blobs = notes.blobs_of(project.repo, tip, subject)
    lines = notes.lines_of(project.repo, blobs.values())
    fresh = [record for record in records if record.line() not in lines]
    if not fresh:
        return {}
    content = notes.join_lines([*lines, *(record.line() for record in fresh)])
    # What this clone wrote needs no validation, so readers can do without pydantic.
    known = [project.cache.get("notes", blob.encode()) for blob in blobs.values()]
    if None not in known:
        old = tuple(record for note in known for record in note.records)
        parsed = ParsedNote(records=(*old, *fresh), faults=tuple(fault for note in known for fault in note.faults))
        project.cache.put("notes", fast_import.blob_id(project.repo, content).encode(), parsed)
    return notes.rewrite_note(subject, blobs, content)


def _read_note(project: Project, name: str, blob: str) -> tuple[Record, ...]:
    """Returns the records in a note's blob, and warns once of any line that is none."""
    parsed = project.cache.remember("notes", blob.encode(), lambda: _parse_lines(notes.lines_of(project.repo, [blob])))
    if parsed.faults and id(project.listener) not in _WARNED:
        _WARNED[id(project.listener)] = project.listener
        project.listener.warn(f"Skipped a record in {NOTES_PREFIX}{name}: {parsed.faults[0]}.")
    return parsed.records


def _parse_lines(lines: list[bytes]) -> ParsedNote:
    outcomes = [parse_line(line) for line in lines]
    return ParsedNote(
        records=tuple(outcome for outcome in outcomes if isinstance(outcome, Record)),
        faults=tuple(outcome for outcome in outcomes if isinstance(outcome, str)),
    )


def parse_line(line: bytes) -> Record | str:
    """Returns the record that the line holds, or why it holds none."""
    from gitext.project import validation

    if len(line) > MAX_LINE_BYTES:
        return "it is larger than 64 KB"

    try:
        data = json.loads(line)
    except (ValueError, RecursionError):
        return "it is not JSON"
    if not isinstance(data, dict):
        return "it is not a JSON object"
    if isinstance(data.get("version"), int) and data["version"] > VERSION:
        return "a newer gitext wrote it; upgrade to read it"
    kind = KINDS.get(str(data.get("kind")))
    if kind is None:
        return "its kind is unknown to this gitext"
    try:
        return validation.validate(kind, data, "ignore")
    except validation.Invalid as error:
        return str(error.faults[0])[:200]
