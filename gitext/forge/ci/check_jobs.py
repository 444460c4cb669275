"""Decides what the jobs on a candidate or a pull request say about the checks with `on = "ci"`. All of this is pure."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

from gitext.errors import NoAnswer
from gitext.forge.model import Job
from gitext.text import printable, some

_AGAIN = "run the same command again."
REQUEST_EVENTS = ("push", "pull_request")


def is_job_of(check: str, job: Job, events: Sequence[str]) -> bool:
    """Says whether the job runs the check. Gitea Actions reports a job as `WORKFLOW / JOB (EVENT)`."""
    return job.name == check or any(job.name.endswith(f" / {check} ({event})") for event in events)


def judge_jobs(
    checks: Sequence[str], jobs: Sequence[Job], *, may_start: bool, events: Sequence[str] = ("push",)
) -> dict[str, Job] | None:
    """Returns the job that decides each check once all have passed or one has failed, and None until then.

    It raises if there will be no verdict. `may_start` says that the forge still has time to start a first job.
    """
    own = {check: [job for job in jobs if is_job_of(check, job, events)] for check in checks}
    failed = {check: job for check in checks for job in own[check] if job.state == "failure"}
    passed = {check: own[check][0] for check in checks if own[check] and all(map(_has_passed, own[check]))}
    if failed or len(passed) == len(checks):
        return passed | failed
    # A job that is still running may yet fail, and be the reason why another was skipped or cancelled.
    if any(job.state == "pending" for check in checks for job in own[check]):
        return None
    if undecided := [job for check in checks for job in own[check] if not _has_passed(job)]:
        raise _explain_undecided(undecided[0])
    # GitHub lists a job only once those that it needs have ended.
    if may_start or any(job.state == "pending" for job in jobs):
        return None
    raise _explain_absence([check for check in checks if not own[check]], jobs)


def have_started(checks: Sequence[str], jobs: Sequence[Job]) -> bool:
    """Says whether the forge lists a job for each check of a pull request."""
    return all(any(is_job_of(check, job, REQUEST_EVENTS) for job in jobs) for check in checks)


def list_unguarded(checks: Sequence[str], jobs: Sequence[Job], required: Sequence[str]) -> list[str]:
    """Lists the checks without whose pass the forge would merge. `required` has the patterns of the jobs it awaits."""

    def is_guarded(check: str) -> bool:
        own = [job for job in jobs if is_job_of(check, job, REQUEST_EVENTS)]
        awaited = any(fnmatchcase(job.name, pattern) for job in own for pattern in required)
        return awaited or (bool(own) and all(map(_has_passed, own)))

    return [check for check in checks if not is_guarded(check)]


def _has_passed(job: Job) -> bool:
    return job.state == "success" and not job.is_excused


def _explain_undecided(job: Job) -> NoAnswer:
    name, details = printable(job.name), [printable(line) for line in (job.reason, job.url) if line]
    if job.state == "blocked":
        remediation = f"Let that job start by itself, then {_AGAIN}"
        return NoAnswer("CI_BLOCKED", f"The job {name} waits for a person.", details=details, remediation=remediation)
    if job.state == "success":
        return NoAnswer(
            "CI_SKIPPED",
            f"The job {name} was skipped, or failed and is allowed to, and neither is a pass.",
            details=details,
            remediation=f"Make that job run every time and allow it no failure, then {_AGAIN}",
        )
    message = f"The job {name} was cancelled."
    return NoAnswer("CI_CANCELLED", message, details=details, remediation=_AGAIN.capitalize(), retryable=True)


def _explain_absence(checks: list[str], jobs: Sequence[Job]) -> NoAnswer:
    others = sorted({printable(job.name) for job in jobs})
    return NoAnswer(
        "CI_NONE",
        f"The forge started no job named {some(checks)}.",
        details=[
            *([f"It reported only {some(others)}."] if others else []),
            "If it is only slow to start one, raise start_timeout under [forge].",
        ],
        remediation="Commit a workflow that has the job, such as the one from: git repo init --ci",
    )
