"""The kinds of record in `refs/notes/repo/ci`."""

from __future__ import annotations

import time

from gitext.records.model import RankedRecord

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable
    from typing import Self

    from gitext.constraints import Annotated, Field, Literal, ObjectId
    from gitext.project import Project

BEST_TO_WORST = ("dropped", "success", "cancelled", "blocked", "pending", "failure")


class Report(RankedRecord):
    """git-appraise takes every line of a CI note for a report, and needs these two fields in each."""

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
        """A merge is final, so no other state can be newer."""
        return ("open", "closed", "merged").index(self.state)
