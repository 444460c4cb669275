"""The kinds of record. `notes/` describes them for other programs."""

from __future__ import annotations

from gitext.policy.actors import identity
from gitext.records.ci import BlockRecord, CiRecord, PullRequestRecord
from gitext.records.journal import HandoffRecord, NoteRecord, PickupRecord
from gitext.records.model import RankedRecord, Record, Tombstone
from gitext.records.plans import ApprovalRecord, AwayRecord, ReviewRecord
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable

    from gitext.constraints import Annotated, Field, Literal, ObjectId


class CheckRecord(RankedRecord):
    """One run of a check. Its subject is the tree of the check's inputs."""

    NOTES = "checks"

    kind: Literal["check"] = "check"
    name: str
    result: Literal["pass", "fail"]
    definition: Annotated[str, Field(description="A digest of the check's definition.")]
    seconds: Annotated[float, Field(ge=0, description="How long it ran.")]
    clean: Annotated[bool, Field(description="Whether it ran on the tracked files alone, and so may serve a gate.")]

    @property
    def question(self) -> Hashable:
        return (self.kind, self.subject, self.name, self.definition)

    @property
    def severity(self) -> int:
        return self.result == "fail"


class PassedCheck(Value):
    """Where to find the result of a check that a landing relied on."""

    name: str
    inputs: Annotated[ObjectId, Field(description="The tree that holds the check's record.")]
    definition: str


class LandingRecord(Record):
    """A branch landed, or was proposed in a pull request. Its subject is the last commit that the branch became."""

    NOTES = "landings"

    kind: Literal["landing"] = "landing"
    branch: str
    original_tip: Annotated[ObjectId, Field(description="The branch's tip before it was replayed.")]
    base: Annotated[ObjectId | None, Field(description="The commit that its first commit was put on.")] = None
    left_out: Annotated[
        tuple[ObjectId, ...], Field(description="Its commits that did not land, as they had been taken off before.")
    ] = ()
    checked_tree: Annotated[
        ObjectId | None, Field(description="The batch's tree, which the checks passed on. A forge's merge has none.")
    ] = None
    checks: tuple[PassedCheck, ...] = ()
    proposed: Annotated[bool, Field(description="Whether it is for the forge to merge.")] = False
    plan: Annotated[str | None, Field(description="The id of the plan that the branch was tied to.")] = None
    scope: Annotated[ObjectId | None, Field(description="The blob of that plan's scope, as it was judged.")] = None
    phase: Annotated[int | None, Field(description="The one phase or slice of it that the branch was for.")] = None
    merged_onto: Annotated[
        ObjectId | None, Field(description="For a forge's merge, the commit that the plan's work was put on.")
    ] = None


class OverrideRecord(Record):
    """Someone lifted a gate. Its subject is the commit concerned."""

    NOTES = "overrides"

    kind: Literal["override"] = "override"
    gate: Annotated[str, Field(description="What was lifted.")]
    reason: str
    base: Annotated[ObjectId | None, Field(description="For a landing, the commit that it was put on.")] = None


class VerdictRecord(RankedRecord):
    """A review of the change that a commit makes. Its subject is the commit that was reviewed."""

    NOTES = "approvals"
    SCREENED = ("note",)

    kind: Literal["verdict"] = "verdict"
    change: Annotated[ObjectId, Field(description="The id of the commit's diff, to which the verdict is bound.")]
    verdict: Literal["approve", "reject"]
    from_author: Annotated[bool, Field(description="Whether the actor is the commit's author.")]
    note: str | None = None

    @property
    def question(self) -> Hashable:
        return (self.kind, self.change, identity(self.actor))

    @property
    def severity(self) -> int:
        return self.verdict == "reject"


class VerdictLink(Record):
    """Leads from a change to a verdict on it, once the commit is rewritten. Its subject is the change's id."""

    NOTES = "approvals"

    kind: Literal["verdict-link"] = "verdict-link"
    commit: Annotated[ObjectId, Field(description="The commit whose note holds the verdict.")]


KINDS: dict[str, type[Record]] = {
    kind.kind: kind
    for kind in (
        Tombstone,
        CiRecord,
        BlockRecord,
        PullRequestRecord,
        CheckRecord,
        LandingRecord,
        OverrideRecord,
        VerdictRecord,
        VerdictLink,
        NoteRecord,
        HandoffRecord,
        PickupRecord,
        ReviewRecord,
        ApprovalRecord,
        AwayRecord,
    )
}
