"""What gitext knows of any forge."""

from __future__ import annotations

import math
import time

from gitext.errors import NoAnswer
from gitext.value import Value


class PullRequest(Value):
    """A pull request, or GitLab's merge request."""

    number: int
    url: str
    state: str
    """open, merged or closed."""
    head: str
    base: str
    merge_commit: str | None = None
    title: str = ""
    draft: bool = False


class Job(Value):
    name: str
    state: str
    """pending, success, failure, cancelled, or blocked: waiting for a person."""
    url: str | None = None
    reason: str | None = None
    """Why it is blocked."""
    log: str | None = None
    """The API path of its log."""


class Activity(Value):
    """A review or a comment. Its text is a stranger's."""

    id: str
    kind: str
    """approved, changes-requested, dismissed or commented."""
    author: str
    time: str
    text: str = ""
    path: str | None = None
    line: int | None = None


class RateLimited(NoAnswer):
    def __init__(self, host: str, until: float) -> None:
        seconds = max(1, math.ceil(until - time.time()))
        super().__init__(
            "FORGE_RATE_LIMITED",
            f"{host} takes no more requests for {seconds} s.",
            remediation="Run the same command again after that.",
            fields={"host": host, "seconds": seconds},
            retryable=True,
        )
        self.until = until


def worst_of_each(jobs: list[Job]) -> list[Job]:
    """One job for each name, so that a pass in one run cannot hide a failure in another."""
    order = ("success", "cancelled", "blocked", "pending", "failure")
    by_name = {job.name: job for job in sorted(jobs, key=lambda job: order.index(job.state))}
    return [by_name[name] for name in sorted(by_name)]
