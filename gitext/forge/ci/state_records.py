"""Writes the states of CI jobs and pull requests to the notes, each change once."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Literal

from gitext.checks.triggers import events
from gitext.errors import UsageError
from gitext.forge.ci import recorded_status
from gitext.forge.model import Job, PullRequest
from gitext.project.project import Project
from gitext.project.records import ranking, secret_screen, store
from gitext.project.records.kinds import BlockRecord, CiRecord, PullRequestRecord
from gitext.project.records.model import Record
from gitext.text import some

MAX_TEXT = 2000


def note_forge(project: Project, commit: str, jobs: list[Job]) -> None:
    """Makes the notes say what the forge says."""
    jobs = [_without_secrets(project, job) for job in jobs]
    with project.lock("ci-records"):
        known = recorded_status.latest_records(project, commit)
        listed = {job.name for job in jobs}
        gone = [name for name, record in known.items() if record.source == "forge" and name not in listed]
        changes = [*jobs, *(Job(name=name, state="dropped") for name in gone)]
        store.append(project, _make_changed_records(project, commit, changes, known, "forge"))


def _without_secrets(project: Project, job: Job) -> Job:
    """Removes secrets from a job's texts, as its result must be noted whatever the forge wrote in it."""
    if secret_screen.holds_secret(project, job.name):
        # Jobs must keep distinct names, or one's success could stand for another's failure.
        job = job.replace(name=f"job-{hashlib.sha256(job.name.encode(errors='replace')).hexdigest()[:12]}")
    if secret_screen.holds_secret(project, job.branch):
        job = job.replace(branch="(left out)")
    if secret_screen.holds_secret(project, job.url):
        job = job.replace(url=None)
    if secret_screen.holds_secret(project, job.reason):
        job = job.replace(reason="The forge's reason held a secret, so it was left out.")
    return job


def report(project: Project, commit: str, job: Job, *, dry_run: bool = False) -> bool:
    """Records what another CI system says, and tells whether that is news."""
    _require_text("--name", job.name)
    if job.state == "blocked" or job.reason is not None:
        _require_text("--reason", job.reason)
    if job.url is not None:
        _require_text("--url", job.url)
    with project.lock("ci-records"):
        records = _make_changed_records(
            project, commit, [job], recorded_status.latest_records(project, commit), "report"
        )
        _append(project, records, dry_run=dry_run)
    if records and not dry_run:
        announce(project, recorded_status.own_status(project, commit))
    return bool(records)


def block(project: Project, commit: str, name: str, reason: str | None, *, dry_run: bool = False) -> bool:
    """Marks a job as one that only a person can fix, or without a reason lifts that mark."""
    if reason is not None:
        _require_text("--reason", reason)
    names = [job.name for job in recorded_status.own_status(project, commit).jobs if job.state != "success"]
    if reason is not None and name not in names:
        others = f" These are not green: {some(names)}." if names else ""
        raise UsageError(
            "CI_JOB_UNKNOWN",
            f"No failed or unfinished job named {name} is on record for {commit[:12]}.{others}",
            remediation=f"git repo ci status {commit[:12]}",
        )
    earlier = recorded_status.blocks(project, commit).get(name)
    changed = (earlier.reason if earlier else None) != reason
    if changed:
        record = store.rank_last(project, BlockRecord.new(project, commit, name=name, reason=reason))
        _append(project, [record], dry_run=dry_run)
    return changed


def _append(project: Project, records: Sequence[Record], *, dry_run: bool) -> None:
    if dry_run:
        secret_screen.refuse_in_records(project, records)
    else:
        store.append(project, records)


def announce(project: Project, status: recorded_status.CiStatus) -> None:
    """Tells triggers if CI has finished. While one job has failed and others still run, it has not."""

    def results() -> str:
        return " ".join(sorted(record.id for record in recorded_status.latest_records(project, status.commit).values()))

    if not status.named("pending"):
        events.ci_seen(project, status.commit, status.state, results)


def _make_changed_records(
    project: Project, commit: str, jobs: list[Job], known: dict[str, CiRecord], source: Literal["forge", "report"]
) -> list[CiRecord]:
    records = [
        CiRecord.new(
            project,
            commit,
            name=job.name,
            state=job.state,
            status=job.state if job.state in ("success", "failure") else None,
            source=source,
            url=job.url if job.url and len(job.url) <= MAX_TEXT else None,
            reason=job.reason,
            branch=job.branch,
        )
        for job in jobs
        if job.name not in known or _differs(known[job.name], job)
    ]
    seen = store.read(project, CiRecord, commit) if records else []
    return [ranking.rank_after(record, seen) for record in records]


def _differs(record: CiRecord, job: Job) -> bool:
    return (record.state, record.reason, record.branch) != (job.state, job.reason, job.branch)


def _require_text(option: str, text: str | None) -> None:
    if not text or not text.strip() or len(text) > MAX_TEXT:
        raise UsageError("USAGE", f"{option} needs a text of 1 to {MAX_TEXT} characters.", remediation="git repo ci -h")


def note_pull_request(project: Project, pull_request: PullRequest, branch: str) -> None:
    """Records the state on the head commit, unless that is the last thing on record. The title stays out."""
    # Just after it opens a merge request, GitLab may not know its head yet.
    if not pull_request.head:
        return
    with project.lock("ci-records"):
        records = store.read(project, PullRequestRecord, pull_request.head)
        last = {record.number: record for record in ranking.pick_standing(records)}.get(pull_request.number)
        if last and last.state == pull_request.state:
            return
        fields = {name: getattr(pull_request, name) for name in ("number", "state", "base", "url", "merge_commit")}
        record = PullRequestRecord.new(project, pull_request.head, branch=branch, **fields)
        store.append(project, [ranking.rank_after(record, records)])
