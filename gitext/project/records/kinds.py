"""Declares the kinds of record. `notes/` describes them for other programs.

The docstrings and descriptions here become those of the schemas in `notes/schemas/`.
"""

from __future__ import annotations

import time
from collections.abc import Hashable
from typing import TYPE_CHECKING, Annotated, Literal, Self

from gitext.project.actors import identity
from gitext.project.project import Project
from gitext.project.records.bench import BenchRecord
from gitext.project.records.model import RankedRecord, Record, Tombstone
from gitext.value import Value

if TYPE_CHECKING:
    from pydantic import Field

    from gitext.project.constraints import ObjectId, Timestamp


BEST_TO_WORST = ("dropped", "success", "cancelled", "blocked", "pending", "failure")


class Report(RankedRecord):
    """A record in the CI notes. git-appraise takes every line there for a report, and needs these two fields."""

    NOTES = "ci"

    timestamp: Annotated[str, Field(pattern="^[0-9]{10}$", description="Seconds since 1970, for git-appraise.")]
    agent: Annotated[str, Field(description="What the line is about, for git-appraise.")]

    @classmethod
    def new(cls, project: Project, subject: str, **fields: object) -> Self:
        stamp = {"timestamp": f"{int(time.time()):010d}", "agent": fields.get("name", cls.kind)}
        return super().new(project, subject, **{**stamp, **fields})


class CiRecord(Report):
    """A CI job changed its state. Its subject is the commit, and one record of each name counts."""

    SCREENED = ("name", "url", "reason", "branch")

    kind: Literal["ci"] = "ci"
    name: str
    state: Annotated[
        Literal["pending", "success", "failure", "cancelled", "blocked", "dropped"],
        Field(description="A blocked job waits for a person. A dropped one is no longer listed by the forge."),
    ]
    status: Annotated[Literal["success", "failure"] | None, Field(description="The result, for git-appraise.")] = None
    source: Annotated[Literal["forge", "report"], Field(description="Read from the forge, or given to `ci record`.")]
    url: str | None = None
    reason: Annotated[str | None, Field(description="Why it is blocked.")] = None
    branch: Annotated[str | None, Field(description="The branch or tag that the forge ran it for.")] = None

    @property
    def question(self) -> Hashable:
        return (self.kind, self.subject, self.name)

    @property
    def severity(self) -> int:
        return BEST_TO_WORST.index(self.state)


class BlockRecord(Report):
    """Only a person can fix a job on this commit. One record of each name counts."""

    SCREENED = ("reason",)

    kind: Literal["ci-block"] = "ci-block"
    name: str
    reason: Annotated[str | None, Field(description="Without one, the record lifts the block.")] = None

    @property
    def question(self) -> Hashable:
        return (self.kind, self.subject, self.name)

    @property
    def severity(self) -> int:
        return self.reason is not None


class PullRequestRecord(Report):
    """A pull request changed its state. Its subject is the request's head commit."""

    kind: Literal["pull-request"] = "pull-request"
    number: int
    state: Literal["open", "merged", "closed"]
    branch: str
    base: Annotated[str, Field(description="The branch that it asks to be merged into.")]
    url: str
    merge_commit: ObjectId | None = None

    @property
    def question(self) -> Hashable:
        return (self.kind, self.subject, self.number)

    @property
    def severity(self) -> int:
        """Merged ranks highest, as a merge is final and no other state can be newer."""
        return ("open", "closed", "merged").index(self.state)


class JournalRecord(RankedRecord):
    """A record in a plan's journal. Its subject is the id of a blob that holds the plan's id."""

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
    phase: Annotated[int | None, Field(ge=0, description="The phase that the work is tied to.")] = None
    branch: str | None = None
    tip: Annotated[ObjectId | None, Field(description="The last commit of the work so far.")] = None
    files: Annotated[tuple[str, ...], Field(description="The first 100 files that those commits change.")] = ()


class PickupRecord(JournalRecord):
    """Someone took up a handoff. Its subject is that of the plan's notes."""

    kind: Literal["pickup"] = "pickup"
    handoff: Annotated[str, Field(description="The id of the handoff's record.")]
    owner: str


class PlanRecord(RankedRecord):
    """A review or an approval of a plan."""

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


class ResolvedFile(Value):
    """A file on which git gave up, and the rule that settled it."""

    path: str
    rule: str


class FormerDiff(Value):
    """What a landed commit's diff was before a resolution changed the lines around its own."""

    change: Annotated[ObjectId, Field(description="The id of the diff as it landed.")]
    files: Annotated[
        dict[str, str], Field(description="The former text of each file's part that differs, by its place from 0.")
    ]


class LandingRecord(Record):
    """A branch landed, or was proposed in a pull request. Its subject is the last commit that the branch became."""

    NOTES = "landings"

    kind: Literal["landing"] = "landing"
    branch: str
    onto: Annotated[str | None, Field(description="The branch that it landed on, if not the default branch.")] = None
    original_tip: Annotated[ObjectId, Field(description="The branch's tip before it was replayed.")]
    base: Annotated[ObjectId | None, Field(description="The commit that its first commit was put on.")] = None
    squashed: Annotated[bool | None, Field(description="Whether its commits were squashed into one.")] = None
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
    resolved: Annotated[
        tuple[ResolvedFile, ...] | None, Field(description="The files whose conflicts a rule settled.")
    ] = None
    former_diffs: Annotated[
        tuple[FormerDiff, ...] | None,
        Field(description="What lets verdicts follow the resolved commits, oldest first."),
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
        BenchRecord,
    )
}
