"""Turns a commit's check runs, workflow runs and statuses on GitHub into CI jobs."""

from __future__ import annotations

import base64
from collections.abc import Callable
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from gitext.forge.api import Api, Rejected, tolerate
from gitext.forge.model import Job, JobState

_CONCLUSIONS: dict[str, JobState] = {
    "success": "success",
    "neutral": "success",
    "skipped": "success",
    "cancelled": "cancelled",
    "action_required": "blocked",
}
_STATUSES: dict[str, JobState] = {"success": "success", "pending": "pending"}
_UNKNOWN_COMMIT = 422
_ACTIONS = "github-actions"

# GitHub hangs the runs for these events on whichever commit is the default branch's tip at the time.
_UNRELATED_EVENTS = (
    "schedule",
    "branch_protection_rule",
    "delete",
    "discussion",
    "discussion_comment",
    "fork",
    "gollum",
    "issue_comment",
    "issues",
    "label",
    "milestone",
    "public",
    "watch",
)
# Dependabot's own search for updates. The event, `dynamic`, is also that of code scanning, which does judge the commit.
_DEPENDABOT = "dynamic/dependabot/"


class JobReader:
    """Asks GitHub for a commit's jobs, in the ways that the token allows."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._may_read_checks = True
        self._optional_jobs: dict[tuple[str, str], tuple[str, ...]] = {}

    def jobs(self, commit: str) -> list[Job]:
        try:
            checks = self._check_runs(commit)
            # The combined state is "pending" where there are no statuses at all, so only the list counts.
            statuses = self._api.list_all(f"commits/{commit}/status", "statuses")
        except Rejected as rejection:
            # A token that was refused the check runs can see the repository, so a 404 is about the commit.
            is_missing = rejection.status == HTTPStatus.NOT_FOUND and not self._may_read_checks
            if rejection.status == _UNKNOWN_COMMIT or is_missing:
                return []
            raise
        runs = self._workflow_runs(commit)
        if not self._may_read_checks:
            checks = [check for run in _pick_counting(runs) for check in self._jobs_as_checks(run)]
        return [*jobs_of_runs(checks, runs, self._may_fail, self._needs_approval), *map(_parse_status, statuses)]

    def _check_runs(self, commit: str) -> list[Any]:
        if not self._may_read_checks:
            return []
        # A fine-grained token cannot be given the permission.
        with tolerate(HTTPStatus.FORBIDDEN):
            return self._api.list_all(f"commits/{commit}/check-runs", "check_runs", filter="latest")
        self._may_read_checks = False
        return []

    def _workflow_runs(self, commit: str) -> list[Any]:
        # An enterprise server need not have Actions.
        with tolerate(HTTPStatus.NOT_FOUND):
            return self._api.list_all("actions/runs", "workflow_runs", head_sha=commit)
        return []

    def _jobs_as_checks(self, run: Any) -> list[Any]:
        origin = {"check_suite": {"id": _suite_of(run)}, "app": {"slug": _ACTIONS}}
        return [job | origin for job in self._api.list_all(f"actions/runs/{run['id']}/jobs", "jobs", filter="latest")]

    def _needs_approval(self, run: Any) -> bool:
        """Says whether a waiting run needs a person. An environment's timer ends by itself."""
        try:
            deployments = self._api.get(f"actions/runs/{run['id']}/pending_deployments")
        except Rejected:
            return True
        return any(deployment["reviewers"] for deployment in deployments)

    def _may_fail(self, run: Any, job: str) -> bool:
        """Says whether the workflow may give the job `continue-on-error`, which the API does not tell."""
        # A run can name its file as ".github/workflows/ci.yml@main".
        path, commit = (run.get("path") or "").partition("@")[0], run.get("head_sha", "")
        if not path.startswith(".github/workflows/"):
            return False
        if (path, commit) not in self._optional_jobs:
            try:
                workflow = base64.b64decode(self._api.get(f"contents/{quote(path)}", ref=commit)["content"])
            except Rejected:
                workflow = b""
            self._optional_jobs[path, commit] = find_optional_jobs(workflow)
        return job.startswith(self._optional_jobs[path, commit])


def find_optional_jobs(workflow: bytes) -> tuple[str, ...]:
    """Returns how the names begin of a workflow's jobs that have `continue-on-error`. A matrix adds to a name."""
    if b"continue-on-error" not in workflow:
        return ()
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        jobs = YAML(typ="base", pure=True).load(workflow)["jobs"]
        optional = {key: job for key, job in jobs.items() if job.get("continue-on-error", "false") != "false"}
        return tuple(job.get("name", key).partition("${{")[0].strip() for key, job in optional.items())
    except (YAMLError, AttributeError, KeyError, TypeError):
        return ()


def jobs_of_runs(
    checks: list[Any],
    runs: list[Any],
    may_fail: Callable[[Any, str], bool],
    needs_approval: Callable[[Any], bool],
) -> list[Job]:
    """Turns check runs and workflow runs into jobs. The two functions are asked only about unfinished runs.

    The checks of a run that does not count are left out. A run is a job itself if it says more than its checks.
    """
    counting = _pick_counting(runs)
    suites: dict[int | None, list[Any]] = {}
    for check in checks:
        suites.setdefault((check.get("check_suite") or {}).get("id"), []).append(check)
    of_runs = set(map(_suite_of, runs))
    jobs = [_parse_check(check) for suite, own in suites.items() if suite not in of_runs for check in own]
    for run in counting:
        jobs += _jobs_of_run(run, suites.get(_suite_of(run), []), may_fail, needs_approval)
    return jobs


def _jobs_of_run(
    run: Any, checks: list[Any], may_fail: Callable[[Any, str], bool], needs_approval: Callable[[Any], bool]
) -> list[Job]:
    is_held = any(item["status"] == "waiting" for item in (run, *checks)) and needs_approval(run)
    whole = _parse_run(run, is_held)
    jobs = []
    for check in checks:
        job = _parse_check(check, is_held)
        # A job with continue-on-error is shown as failed all the same, so its run has the last word.
        if job.state in ("failure", "cancelled") and (
            run["conclusion"] == "success" or (run["status"] != "completed" and may_fail(run, job.name))
        ):
            job = job.replace(state=whole.state, reason=whole.reason, is_excused=True)
        jobs.append(job)
    if not jobs or whole.state not in ("success", *(job.state for job in jobs)):
        jobs.append(whole)
    return [job.replace(branch=_branch_of(run)) for job in jobs]


def _pick_counting(runs: list[Any]) -> list[Any]:
    """Picks the runs that judge the commit, and that no newer run has replaced."""
    judging = [
        run
        for run in sorted(runs, key=lambda run: run["id"])
        if run["event"] not in _UNRELATED_EVENTS and not (run.get("path") or "").startswith(_DEPENDABOT)
    ]
    return list({(run["workflow_id"], run["event"], _branch_of(run)): run for run in judging}.values())


def _branch_of(run: Any) -> str | None:
    """Returns the branch or tag of a run. A fork's branch gets the fork's name, as it may well be called main."""
    branch: str | None = run.get("head_branch")
    source, own = (run.get(key) or {} for key in ("head_repository", "repository"))
    return branch if source.get("id") == own.get("id") else f"{source.get('full_name', 'fork')}:{branch}"


def _suite_of(run: Any) -> int:
    """Returns the id of a run's check suite. Where GitHub leaves it out, the run gets a number that no suite has."""
    return int(run.get("check_suite_id") or -run["id"])


def _parse_check(check: Any, is_held: bool = False) -> Job:
    is_action = (check.get("app") or {}).get("slug") == _ACTIONS
    return _parse_run(check, is_held).replace(log=f"actions/jobs/{check['id']}/logs" if is_action else None)


def _parse_run(run: Any, is_held: bool) -> Job:
    job = Job(name=run.get("name") or f"run {run['id']}", state="pending", url=run.get("html_url"))
    if run["status"] == "waiting" and is_held:
        return job.replace(state="blocked", reason="A deployment waits for a reviewer's approval.")
    if run["status"] != "completed":
        return job
    state = _CONCLUSIONS.get(run["conclusion"], "failure")
    reason = "GitHub asks for a person's action." if state == "blocked" else None
    return job.replace(state=state, reason=reason, is_excused=state == "success" and run["conclusion"] != "success")


def _parse_status(status: Any) -> Job:
    return Job(name=status["context"], state=_STATUSES.get(status["state"], "failure"), url=status.get("target_url"))
