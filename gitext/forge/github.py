"""Reads and writes pull requests, CI jobs and secrets on GitHub, through `gh api`."""

from __future__ import annotations

from typing import Any

from gitext.errors import EnvironmentFailure
from gitext.forge import programs
from gitext.forge.api import Api, Rejected
from gitext.forge.base import Forge
from gitext.forge.model import Activity, ActivityKind, Head, Job, JobState, PullRequest
from gitext.project.cache import Cache

_CONCLUSIONS: dict[str, JobState] = {
    "success": "success",
    "neutral": "success",
    "skipped": "success",
    "cancelled": "cancelled",
    "action_required": "blocked",
}
_STATUSES: dict[str, JobState] = {"success": "success", "pending": "pending"}
_REVIEWS: dict[str, ActivityKind] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes-requested",
    "DISMISSED": "dismissed",
}
_UNKNOWN_COMMIT = 422


class GitHub(Forge):
    def __init__(self, host: str, path: str, cache: Cache) -> None:
        self.api = Api("gh", host, f"repos/{path}", cache, ("X-GitHub-Api-Version: 2022-11-28",))
        self._path = path

    def pull_requests(self, head: Head) -> list[PullRequest]:
        listed = self.api.list_all("pulls", head=self._label(head), state="all")
        return list(filter(head.is_head_of, map(_parse_pull_request, listed)))

    def _label(self, head: Head) -> str:
        return f"{(head.fork or self._path).partition('/')[0]}:{head.branch}"

    def pull_request(self, number: int) -> PullRequest:
        return _parse_pull_request(self.api.get(f"pulls/{number}"))

    def set_secret(self, name: str, value: str) -> None:
        # The API takes only a value that is encrypted for the repository, which gh does.
        host = self.api.host
        finished = programs.run("gh", host, ["secret", "set", name, "--repo", f"{host}/{self._path}"], value.encode())
        if finished.returncode:
            cause = " ".join(finished.stderr.decode(errors="replace").split())[:300]
            raise EnvironmentFailure(
                "FORGE_REJECTED", f"gh did not set {name}: {cause}", remediation=f"gh auth status --hostname {host}"
            )

    def _create(self, head: Head, base: str, title: str, body: str, draft: bool) -> PullRequest:
        fields = {"head": head.branch, "base": base, "title": title[:256], "body": body[:65536], "draft": draft}
        if head.fork:
            # The owner alone does not tell which fork is meant where an organisation has several.
            fields |= {"head": self._label(head), "head_repo": head.fork}
        return _parse_pull_request(self.api.send("POST", "pulls", fields))

    def jobs(self, commit: str) -> list[Job]:
        try:
            checks = self.api.list_all(f"commits/{commit}/check-runs", "check_runs", filter="latest")
        except Rejected as rejection:
            if rejection.status == _UNKNOWN_COMMIT:
                return []
            raise
        # The combined state is "pending" where there are no statuses at all, so only the list counts.
        statuses = self.api.list_all(f"commits/{commit}/status", "statuses")
        return [*jobs_of_runs(checks, self._workflow_runs(commit)), *map(_parse_status, statuses)]

    def _workflow_runs(self, commit: str) -> list[Any]:
        try:
            return self.api.list_all("actions/runs", "workflow_runs", head_sha=commit)
        except Rejected as rejection:
            # An enterprise server need not have Actions.
            if rejection.status == 404:
                return []
            raise

    def activity(self, number: int) -> list[Activity]:
        paths = (f"pulls/{number}/reviews", f"pulls/{number}/comments", f"issues/{number}/comments")
        found = [_parse_activity(path, item) for path in paths for item in self.api.list_all(path)]
        # A review that is still a draft has no time, and one that only wraps line comments has no text.
        return [item for item in found if item.time and (item.text or item.kind != "commented")]


def jobs_of_runs(checks: list[Any], runs: list[Any]) -> list[Job]:
    """Turns check runs and workflow runs into jobs.

    The checks of a replaced workflow run are left out. A workflow run is a job itself if it says more than its checks.
    """
    oldest_first = sorted(runs, key=lambda run: run["id"])
    newest = {(run["workflow_id"], run["event"], _branch_of(run)): run for run in oldest_first}
    replaced = set(map(_suite_of, runs)) - set(map(_suite_of, newest.values()))
    suites: dict[int | None, list[Job]] = {}
    for check in checks:
        suite = (check.get("check_suite") or {}).get("id")
        if suite not in replaced:
            is_action = (check.get("app") or {}).get("slug") == "github-actions"
            log = f"actions/jobs/{check['id']}/logs" if is_action else None
            suites.setdefault(suite, []).append(_parse_run(check).replace(log=log))
    for run in newest.values():
        whole = _parse_run(run)
        own = suites.setdefault(_suite_of(run), [])
        if not own or whole.state not in ("success", *(job.state for job in own)):
            own.append(whole)
    branches: dict[int | None, str | None] = {_suite_of(run): _branch_of(run) for run in newest.values()}
    return [job.replace(branch=branches.get(suite)) for suite, jobs in suites.items() for job in jobs]


def _branch_of(run: Any) -> str | None:
    """Returns the branch or tag of a run. A fork's branch gets the fork's name, as it may well be called main."""
    branch: str | None = run.get("head_branch")
    source, own = (run.get(key) or {} for key in ("head_repository", "repository"))
    return branch if source.get("id") == own.get("id") else f"{source.get('full_name', 'fork')}:{branch}"


def _suite_of(run: Any) -> int:
    """Returns the id of a run's check suite. Where GitHub leaves it out, the run gets a number that no suite has."""
    return int(run.get("check_suite_id") or -run["id"])


def _parse_run(run: Any) -> Job:
    state = _CONCLUSIONS.get(run["conclusion"], "failure") if run["status"] == "completed" else "pending"
    reason = "GitHub asks for a person's action." if state == "blocked" else None
    return Job(name=run.get("name") or f"run {run['id']}", state=state, url=run.get("html_url"), reason=reason)


def _parse_status(status: Any) -> Job:
    return Job(name=status["context"], state=_STATUSES.get(status["state"], "failure"), url=status.get("target_url"))


def _parse_pull_request(item: Any) -> PullRequest:
    merged = bool(item["merged_at"])
    source = item["head"]["repo"] or {}
    return PullRequest(
        number=item["number"],
        url=item["html_url"],
        state="merged" if merged else item["state"],
        head=item["head"]["sha"],
        base=item["base"]["ref"],
        # Before a merge, this field names a trial merge.
        merge_commit=item.get("merge_commit_sha") if merged else None,
        title=item["title"],
        draft=bool(item.get("draft")),
        head_branch=item["head"]["ref"],
        head_repository=None if source.get("id") == item["base"]["repo"]["id"] else source.get("full_name", ""),
    )


def _parse_activity(path: str, item: Any) -> Activity:
    return Activity(
        id=f"{path}/{item['id']}",
        kind=_REVIEWS.get(item.get("state"), "commented"),
        author=(item.get("user") or {}).get("login", "ghost"),
        time=item.get("submitted_at") or item.get("created_at") or "",
        text=item.get("body") or "",
        path=item.get("path"),
        line=item.get("line"),
    )
