"""Keeps the states of pull requests in the notes."""

from __future__ import annotations

from gitext.forge.model import PullRequest
from gitext.project.project import Project
from gitext.project.records import ranking, store
from gitext.project.records.kinds import PullRequestRecord


def note(project: Project, pull_request: PullRequest, branch: str) -> None:
    """Records the state on the head commit, unless that is the last thing on record. The title stays out."""
    # Just after it opens a merge request, GitLab may not know its head yet.
    if not pull_request.head:
        return
    with project.lock("ci-records"):
        records = store.read(project, PullRequestRecord, pull_request.head)
        last = {record.number: record for record in ranking.standing(records)}.get(pull_request.number)
        if last and last.state == pull_request.state:
            return
        fields = {name: getattr(pull_request, name) for name in ("number", "state", "base", "url", "merge_commit")}
        record = PullRequestRecord.new(project, pull_request.head, branch=branch, **fields)
        store.append(project, [ranking.following(record, records)])
