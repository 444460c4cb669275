"""Describes pull requests, CI jobs and reviews in terms that hold on any forge."""

from __future__ import annotations

import math
import time
from collections.abc import Collection
from typing import Literal

from gitext.errors import NoAnswer
from gitext.project.records.kinds import BEST_TO_WORST
from gitext.value import Value

PullRequestState = Literal["open", "merged", "closed"]
JobState = Literal["pending", "success", "failure", "cancelled", "blocked", "dropped"]
"""A blocked job waits for a person. A dropped one is on record, and the forge no longer lists it."""
ActivityKind = Literal["approved", "changes-requested", "dismissed", "commented"]


class Head(Value):
    """The branch that a pull request proposes."""

    branch: str
    fork: str | None = None
    """The path of the project that holds it, such as OWNER/NAME, unless that is the project itself."""

    def is_head_of(self, pull: PullRequest) -> bool:
        """Says whether the pull request comes from this branch. Forges ignore case in a project's path."""
        own, theirs = (fork and fork.casefold() for fork in (self.fork, pull.head_repository))
        return pull.head_branch == self.branch and own == theirs


class PullRequest(Value):
    """A pull request, or GitLab's merge request."""

    number: int
    url: str
    state: PullRequestState
    head: str
    base: str
    merge_commit: str | None = None
    title: str = ""
    draft: bool = False
    head_branch: str = ""
    head_repository: str | None = None
    """The path of the fork that holds the head. It is None for the project's own branch, and "" if the fork is gone."""


class Description(Value):
    """A pull request's title, without the prefix that marks a draft, and its body."""

    title: str
    body: str
    draft: bool = False


class Job(Value):
    name: str
    state: JobState
    url: str | None = None
    reason: str | None = None
    """Why it is blocked."""
    log: str | None = None
    """The API path of its log."""
    branch: str | None = None
    """The branch or tag that it ran for, if the forge tells."""
    is_excused: bool = False
    """Whether it is a success only because it was skipped or is allowed to fail."""


class Activity(Value):
    """A review or a comment. Its text is a stranger's."""

    id: str
    kind: ActivityKind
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


def for_branch(jobs: list[Job], branch: str | None, tags: Collection[str] = ()) -> list[Job]:
    """Picks the jobs that speak for a commit on one branch. Without a branch, all do.

    A workflow may do other things for each branch, so a pass elsewhere proves nothing. The runs for the commit's `tags`
    count beside the branch's own. Until that has a run, only failures are shown.
    """
    ran_for = {job.branch for job in jobs if job.branch}
    if branch is None or not ran_for:
        return jobs
    own = [job for job in jobs if job.branch in (None, branch)]
    # A commit status names no branch, so beside another branch's run it may well be for that push.
    if not own or (branch not in ran_for and ran_for.difference(tags)):
        return [job for job in jobs if job.state == "failure"]
    return own + [job.replace(branch=branch) for job in jobs if job.branch in tags]


def worst_of_each(jobs: list[Job]) -> list[Job]:
    """Keeps the worst job of each name, so that a pass in one run cannot hide a failure in another."""
    by_name = {job.name: job for job in sorted(jobs, key=lambda job: BEST_TO_WORST.index(job.state))}
    return [by_name[name] for name in sorted(by_name)]
