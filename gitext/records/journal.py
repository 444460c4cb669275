"""The kinds of record in `refs/notes/repo/journal`. Their subject is the id of a blob that holds a plan's id."""

from __future__ import annotations

from gitext.records.model import RankedRecord

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.constraints import Annotated, Field, Literal, ObjectId


class JournalRecord(RankedRecord):
    NOTES = "journal"

    plan: str


class NoteRecord(JournalRecord):
    """An entry in a plan's journal. Its subject is the id that a blob of the plan's id would have."""

    SCREENED = ("text",)

    kind: Literal["note"] = "note"
    topic: Literal["note", "decision", "issue"]
    step: Annotated[str | None, Field(description="The number of the box that it is about.")] = None
    text: str


class HandoffRecord(JournalRecord):
    """Someone stopped work on a plan, for another to go on. Its subject is that of the plan's notes."""

    SCREENED = ("text",)

    kind: Literal["handoff"] = "handoff"
    text: Annotated[str, Field(description="Where the work stands, and what to do next.")]
    claim: Annotated[str | None, Field(description="The nonce of the claim that a pickup may take over.")] = None
    phase: Annotated[int | None, Field(ge=1, description="The phase that the work is tied to.")] = None
    branch: str | None = None
    tip: Annotated[ObjectId | None, Field(description="The last commit of the work so far.")] = None
    files: Annotated[tuple[str, ...], Field(description="The first 100 files that those commits change.")] = ()


class PickupRecord(JournalRecord):
    """Someone took up a handoff. Its subject is that of the plan's notes."""

    kind: Literal["pickup"] = "pickup"
    handoff: Annotated[str, Field(description="The id of the handoff's record.")]
    owner: str
