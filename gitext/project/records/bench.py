"""Declares the record of a benchmark's run. The docstrings and descriptions here become those of its schema."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from gitext.project.records.model import Record
from gitext.value import Value

if TYPE_CHECKING:
    from pydantic import Field

    from gitext.project.constraints import ObjectId


class BenchMetric(Value):
    """Something that was measured."""

    name: str
    unit: str
    better: Literal["lower", "higher"]
    weight: float


class BenchFigure(Value):
    """One metric of one candidate, over all its measured runs."""

    median: float
    spread: Annotated[float, Field(description="The scaled median absolute deviation, in percent of the median.")]
    min: float
    max: float
    noisy: bool


class BenchResult(Value):
    """How one candidate did in one checkout."""

    candidate: str
    side: Annotated[Literal["here", "against"], Field(description="Whether it ran on the subject or on `against`.")]
    score: Annotated[float, Field(description="100 for a result that is the best in every metric.")]
    figures: Annotated[dict[str, BenchFigure], Field(description="By the name of the metric.")]


class BenchChange(Value):
    """How one metric of one candidate differs from that at `against`."""

    candidate: str
    metric: str
    slowdown: Annotated[float, Field(description="In percent, as the median of the rounds. Below 0 is a gain.")]
    low: Annotated[float | None, Field(description="Where its 95% interval starts, given six rounds or more.")]
    high: float | None
    verdict: Annotated[
        Literal["within", "unclear", "slower"] | None, Field(description="How it stands to `max_slowdown`.")
    ]


class BenchRecord(Record):
    """One run of a benchmark. Its subject is the tree of the files that were measured."""

    NOTES = "bench"

    kind: Literal["bench"] = "bench"
    name: str
    definition: Annotated[str, Field(description="A digest of the candidates' commands.")]
    commit: Annotated[ObjectId | None, Field(description="The commit that was checked out.")] = None
    uncommitted: Annotated[bool, Field(description="Whether the files differed from that commit's.")]
    machine: Annotated[str, Field(description="The system, the architecture and the number of cores.")]
    runs: Annotated[int, Field(ge=1, description="How often each candidate was measured.")]
    metrics: tuple[BenchMetric, ...]
    results: Annotated[tuple[BenchResult, ...], Field(description="From the best score to the worst.")]
    against: Annotated[ObjectId | None, Field(description="The commit that it was compared with.")] = None
    max_slowdown: Annotated[float | None, Field(description="The limit in percent, if there was one.")] = None
    changes: tuple[BenchChange, ...] = ()
