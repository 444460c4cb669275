"""The records about plans."""

from __future__ import annotations

from gitext.policy.actors import identity
from gitext.records.model import RankedRecord

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable

    from gitext.constraints import Annotated, Field, Literal, ObjectId, Timestamp


class PlanRecord(RankedRecord):
    NOTES = "approvals"
    SCREENED = ("note",)

    plan: Annotated[str, Field(description="The plan's id.")]
    revision: Annotated[ObjectId, Field(description="The revision that was read.")]
    note: str | None = None


class ReviewRecord(PlanRecord):
    """Someone reviewed a plan. Its subject is the blob of the plan's scope."""

    kind: Literal["review"] = "review"


class ApprovalRecord(PlanRecord):
    """Someone approved a plan, or took that back. Its subject is the blob of the plan's scope."""

    kind: Literal["approval"] = "approval"
    decision: Annotated[Literal["approve", "withdraw"], Field(description="One of each actor's counts.")]
    away: Annotated[str | None, Field(description="The id of the `away` record that an agent acted under.")] = None

    @property
    def question(self) -> Hashable:
        return (self.kind, self.subject, identity(self.actor))

    @property
    def severity(self) -> int:
        return self.decision == "withdraw"


class AwayRecord(RankedRecord):
    """A person lets their agents approve plans, in place of any earlier such record. Its subject is the empty blob."""

    NOTES = "approvals"
    SCREENED = ("reason",)

    kind: Literal["away"] = "away"
    until: Annotated[Timestamp, Field(description="When it expires. A past time ends the delegation.")]
    reason: str | None = None

    @property
    def is_end(self) -> bool:
        return self.until <= self.time

    @property
    def question(self) -> Hashable:
        return (self.kind, identity(self.actor))

    @property
    def severity(self) -> int:
        return self.is_end
