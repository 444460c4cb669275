"""Declares what every record holds, and writes a record as a line."""

from __future__ import annotations

import datetime
import json
import os
import time
from collections.abc import Hashable
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from gitext.project.project import Project
from gitext.value import Value, as_data

if TYPE_CHECKING:
    from pydantic import Field

    from gitext.project.constraints import ObjectId, Timestamp


NOTES_PREFIX = "refs/notes/repo/"
VERSION = 1
MAX_LINE_BYTES = 64 * 1024


class Record(Value):
    """One immutable statement about a git object, stored as a line of that object's note."""

    NOTES: ClassVar[str]
    """The notes ref that holds this kind, below `refs/notes/repo/`."""

    SCREENED: ClassVar[tuple[str, ...]] = ()
    """The fields of free text, for a secret in which the record is refused."""

    version: Annotated[Literal[1], Field(description="The format's version.")]
    kind: str
    id: Annotated[str, Field(pattern="^[0-9a-f]{16}$", description="Unique, so that no two records are equal.")]
    subject: Annotated[ObjectId, Field(description="The object whose note holds this record.")]
    time: Annotated[Timestamp, Field(description="When it was written, in UTC.")]
    actor: Annotated[str, Field(description="Who wrote it, as they called themselves.")]
    via: Annotated[str | None, Field(description="The coding agent that acted for them.")] = None
    signature: Annotated[str | None, Field(description="An SSH signature of all the other fields.")] = None

    @classmethod
    def new(cls, project: Project, subject: str, **fields: object) -> Self:
        """Makes a record with a fresh id, stamped with the time and the actor."""
        stamp = {"version": VERSION, "id": os.urandom(8).hex(), "time": now(), "actor": project.actor}
        return cls(**{**stamp, "via": project.agent, "subject": subject, **fields})  # type: ignore[arg-type]

    def moved_to(self, subject: str) -> Self:
        """Copies the record for the commit that its subject was rewritten to. A signature would not hold there."""
        return self.replace(id=os.urandom(8).hex(), subject=subject, signature=None)

    def says_the_same(self, earlier: Record) -> bool:
        """Says whether the two records differ only in id, time and signature."""
        return self.replace(id=earlier.id, time=earlier.time, signature=earlier.signature).line() == earlier.line()

    def line(self) -> bytes:
        """Encodes the record as ASCII JSON, so that it can hold neither a line break nor a terminal escape."""
        fields = {name: value for name, value in as_data(self).items() if value is not None}
        # Undecodable bytes in a name would be lone surrogates, which strict JSON readers refuse.
        whole = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
        return json.dumps(json.loads(whole), separators=(",", ":")).encode()

    def payload(self) -> bytes:
        """Returns the bytes that a signature covers.

        A field that is added later must default to None, or old signatures would break.
        """
        fields = json.loads(self.replace(signature=None).line(), parse_float=_parse_number)
        return json.dumps(fields, separators=(",", ":"), sort_keys=True).encode()


class RankedRecord(Record):
    """A record that replaces earlier answers to the same question. `ranking` decides which one counts."""

    after: Annotated[tuple[str, ...] | None, Field(description="The ids of records that its writer had seen.")] = None
    salt: Annotated[str | None, Field(description="Random. The id is a digest of this and of `after`.")] = None

    @property
    def question(self) -> Hashable:
        """The question that the record answers. Records with an equal one compete."""
        return (self.kind, self.subject)

    @property
    def severity(self) -> int:
        """How bad the answer is. Between records that did not see each other, the greater one counts."""
        return 0

    def says_the_same(self, earlier: Record) -> bool:
        return isinstance(earlier, RankedRecord) and Record.says_the_same(self._without_rank(), earlier._without_rank())

    def payload(self) -> bytes:
        """Returns the signed bytes without `after` and `salt`.

        The signed id vouches for both, so the signature also holds for a reader that does not know them.
        """
        return Record.payload(self._without_rank())

    def _without_rank(self) -> Self:
        return self.replace(after=None, salt=None)


class Tombstone(Record):
    """Withdraws another record in the same note."""

    kind: Literal["tombstone"] = "tombstone"
    target: Annotated[str, Field(description="The id of the record that no longer counts.")]


def _parse_number(text: str) -> float:
    """Reads 2.0 as 2. Validation turns the one into the other, which must not change what was signed."""
    number = float(text)
    return int(number) if number.is_integer() else number


def now() -> str:
    return timestamp(time.time())


def just_after(moment: str) -> str:
    """Gives the next microsecond, or the same text if it is no date or the last one."""
    try:
        later = datetime.datetime.fromisoformat(moment) + datetime.timedelta(microseconds=1)
    except (ValueError, OverflowError):
        return moment
    return later.replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"


def timestamp(seconds: float) -> str:
    """Formats a time in UTC, in a form that sorts as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1e6):06d}Z"
