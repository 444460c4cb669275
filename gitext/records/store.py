"""Appends records to notes, and reads them back."""

from __future__ import annotations

import json

from gitext.errors import Refusal
from gitext.git import authoring, refs
from gitext.git.process import GitError
from gitext.records.kinds import KINDS
from gitext.records.model import MAX_LINE_BYTES, NOTES_PREFIX, VERSION, Record, Tombstone
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence
    from typing import TypeVar

    from gitext.git.repository import Repository
    from gitext.project import Project

    RecordT = TypeVar("RecordT", bound=Record)

_ATTEMPTS = 20

# From this many subjects on, listing a notes tree beats looking each one up.
_WORTH_LISTING = 200


class Parsed(Value):
    """The records in one note's blob, and why any of its lines were skipped."""

    records: tuple[Record, ...] = ()
    faults: tuple[str, ...] = ()


def read(project: Project, kind: type[RecordT], subject: str) -> list[RecordT]:
    """The records of one kind on an object, oldest first, without those that were withdrawn."""
    return read_many(project, kind, [subject])


def read_many(
    project: Project, kind: type[RecordT], subjects: Collection[str], *, withdrawn_too: bool = False
) -> list[RecordT]:
    """Like `read`, for several objects. Readers of signed evidence ask for `withdrawn_too`."""
    tip = project.repo.resolve(NOTES_PREFIX + kind.NOTES)
    records = [
        record
        for subject, blob in _notes(project.repo, tip, subjects)
        for record in _parsed(project, kind.NOTES, blob)
        # Git can copy a note onto a rewritten commit, where its records must not count.
        if record.subject == subject
    ]
    tombstones = [] if withdrawn_too else [record for record in records if isinstance(record, Tombstone)]
    withdrawn = {(record.subject, record.target) for record in tombstones}
    wanted = [record for record in records if isinstance(record, kind) and (record.subject, record.id) not in withdrawn]
    return sorted(wanted, key=lambda record: (record.time, record.id))


def _notes(repo: Repository, tip: str | None, subjects: Collection[str]) -> list[tuple[str, str]]:
    """Each subject with each blob of its note."""
    if tip is None or len(subjects) < _WORTH_LISTING:
        return [(subject, blob) for subject in subjects for blob in _blobs(repo, tip, subject).values()]
    wanted = set(subjects)
    listed = ((path.replace("/", ""), blob) for path, blob in authoring.blobs_in(repo, tip).items())
    return [(subject, blob) for subject, blob in listed if subject in wanted]


def append(project: Project, records: Iterable[Record], *, withdraw: Iterable[Record] = ()) -> None:
    """Adds records, and tombstones for others, in one commit for each notes ref. Adding one again changes nothing."""
    additions: dict[str, dict[str, list[Record]]] = {}
    tombstones = [(old.NOTES, Tombstone.new(project, old.subject, target=old.id)) for old in withdraw]
    for notes, record in [*((record.NOTES, record) for record in records), *tombstones]:
        if len(record.line()) > MAX_LINE_BYTES:
            raise Refusal("RECORD_TOO_LARGE", "A record may hold at most 64 KB.", remediation="Use a shorter text.")
        additions.setdefault(NOTES_PREFIX + notes, {}).setdefault(record.subject, []).append(record)
    if not additions:
        return
    # The swap makes the write safe. The lock only spares writers from redoing each other's work.
    with project.lock("records"):
        for attempts_left in reversed(range(_ATTEMPTS)):
            tips = {ref: project.repo.resolve(ref) for ref in additions}
            try:
                _commit(project, tips, additions)
                return
            except GitError:
                if not attempts_left or all(project.repo.resolve(ref) == tip for ref, tip in tips.items()):
                    raise


def _commit(project: Project, tips: dict[str, str | None], additions: dict[str, dict[str, list[Record]]]) -> None:
    drafts = {}
    for ref, tip in tips.items():
        changes: dict[str, bytes | None] = {}
        for subject, records in additions[ref].items():
            changes |= _extended(project, tip, subject, records)
        if changes:
            drafts[ref] = authoring.Draft(parents=(tip,) if tip else (), changes=changes, message="Add records")
    if drafts:
        commits = authoring.write_commits(project.repo, list(drafts.values()), project.actor)
        moves = [refs.RefUpdate(ref=ref, old=tips[ref], new=new) for ref, new in zip(drafts, commits, strict=True)]
        refs.swap(project.repo, moves, "gitext: add records")


def _extended(project: Project, tip: str | None, subject: str, records: Sequence[Record]) -> dict[str, bytes | None]:
    """The changes to a notes tree that add the records to one note."""
    blobs = _blobs(project.repo, tip, subject)
    lines = [line for blob in blobs.values() for line in _lines(project.repo, blob)]
    fresh = [record for record in records if record.line() not in lines]
    if not fresh:
        return {}
    content = b"".join(line + b"\n" for line in [*lines, *(record.line() for record in fresh)])
    # What this clone wrote needs no validation, so readers can skip the validator's import.
    known = [project.cache.get("notes", blob.encode()) for blob in blobs.values()]
    if None not in known:
        old = tuple(record for note in known for record in note.records)
        parsed = Parsed(records=(*old, *fresh), faults=tuple(fault for note in known for fault in note.faults))
        project.cache.put("notes", authoring.blob_id(project.repo, content).encode(), parsed)
    return {**dict.fromkeys(blobs), _path(subject, 2): content}


def _path(subject: str, fan_out: int) -> str:
    return "/".join([*(subject[2 * level : 2 * level + 2] for level in range(fan_out)), subject[2 * fan_out :]])


def _blobs(repo: Repository, tip: str | None, subject: str) -> dict[str, str]:
    """The note's blobs by path. `git notes` picks the fan-out by the number of notes, so any may be in use."""
    found = {path: repo.find(f"{tip}:{path}") for path in (_path(subject, depth) for depth in range(4))} if tip else {}
    return {path: blob.id for path, blob in found.items() if blob and blob.kind == "blob"}


def _lines(repo: Repository, blob: str) -> list[bytes]:
    found = repo.find(blob, content=True)
    return [line for line in (found.content if found else b"").split(b"\n") if line.strip()]


def _parsed(project: Project, notes: str, blob: str) -> tuple[Record, ...]:
    parsed = project.cache.remember("notes", blob.encode(), lambda: _parse(_lines(project.repo, blob)))
    if parsed.faults:
        project.listener.warn(f"Skipped a record in {NOTES_PREFIX}{notes}: {parsed.faults[0]}.")
    return parsed.records


def _parse(lines: list[bytes]) -> Parsed:
    outcomes = [parse_line(line) for line in dict.fromkeys(lines)]
    return Parsed(
        records=tuple(outcome for outcome in outcomes if isinstance(outcome, Record)),
        faults=tuple(outcome for outcome in outcomes if isinstance(outcome, str)),
    )


def parse_line(line: bytes) -> Record | str:
    """The record, or why the line is none."""
    from gitext import validation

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
