"""Reads and writes merge requests, CI jobs and secrets on GitLab, through `glab api`."""

from __future__ import annotations

from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from gitext.forge.api import Api, Rejected, tolerate
from gitext.forge.base import Forge
from gitext.forge.model import Activity, ActivityKind, Description, Head, Job, JobState, PullRequest, PullRequestState
from gitext.forge.site import Site
from gitext.forge.transport import GlabTransport
from gitext.project.cache import Cache

_UNFINISHED = (
    "created",
    "waiting_for_resource",
    "waiting_for_callback",
    "preparing",
    "pending",
    "running",
    "scheduled",
    "canceling",
)
_STATES: dict[str, JobState] = {
    **dict.fromkeys(_UNFINISHED, "pending"),
    "success": "success",
    "skipped": "success",
    "canceled": "cancelled",
    "manual": "blocked",
}
_UNKNOWN_COMMIT = 404
_REQUEST_STATES: dict[str, PullRequestState] = {
    "opened": "open",
    "locked": "open",
    "merged": "merged",
    "closed": "closed",
}

# GitLab tells of reviews in notes that it writes itself.
_REVIEWS: dict[str, ActivityKind] = {
    "approved this merge request": "approved",
    "unapproved this merge request": "dismissed",
    "requested changes": "changes-requested",
}


class GitLab(Forge):
    HEAD_REF = "refs/merge-requests/{}/head"
    DRAFT_PREFIX = "Draft: "
    TEMPLATES = (".gitlab/merge_request_templates/default.md",)
    _has_trigger_jobs = True

    def __init__(self, site: Site, path: str, cache: Cache) -> None:
        transport = GlabTransport(site)
        self.api = Api(transport, f"projects/{quote(path, safe='')}", cache)
        self.path = path
        self._projects = Api(transport, "projects", cache)

    def pull_requests(self, head: Head) -> list[PullRequest]:
        listed = self.api.list_all("merge_requests", source_branch=head.branch, state="all")
        fork = self._find_project_id(head.fork) if head.fork and listed else None
        return [
            _parse_merge_request(item).replace(head_repository=head.fork)
            for item in listed
            if item["source_branch"] == head.branch and item["source_project_id"] == (fork or item["target_project_id"])
        ]

    def _find_project_id(self, path: str) -> int:
        return int(self._projects.get(quote(path, safe=""))["id"])

    def pull_request(self, number: int) -> PullRequest:
        item = self.api.get(f"merge_requests/{number}")
        return _parse_merge_request(item).replace(head_repository=self._name_fork(item))

    def _name_fork(self, request: Any) -> str | None:
        """Asks for the path of the fork that a merge request comes from, which names only its id."""
        source = request["source_project_id"]
        if source == request["target_project_id"]:
            return None
        try:
            return str(self._projects.get(str(source))["path_with_namespace"]) if source else ""
        except Rejected:
            return ""

    def pull_requests_into(self, base: str) -> list[PullRequest]:
        listed = map(_parse_merge_request, self.api.list_all("merge_requests", target_branch=base, state="opened"))
        return [pull for pull in listed if pull.base == base]

    def retarget(self, number: int, base: str) -> PullRequest:
        return _parse_merge_request(self.api.send("PUT", f"merge_requests/{number}", {"target_branch": base}))

    def describe(self, number: int) -> Description:
        item = self.api.get(f"merge_requests/{number}")
        title = item["title"].removeprefix(self.DRAFT_PREFIX)
        return Description(title=title, body=item["description"] or "", draft=bool(item.get("draft")))

    def reword(self, pull: PullRequest, title: str | None, body: str | None) -> PullRequest:
        fields: dict[str, object] = {} if body is None else {"description": _disarm_commands(body)}
        if title is not None:
            fields["title"] = self._mark_title(title, pull.draft)
        edited = _parse_merge_request(self.api.send("PUT", f"merge_requests/{pull.number}", fields))
        return edited.replace(head_repository=pull.head_repository)

    def set_secret(self, name: str, value: str) -> None:
        fields: dict[str, object] = {"value": value, "masked": True, "raw": True}
        with tolerate(HTTPStatus.NOT_FOUND):
            self.api.send("PUT", f"variables/{name}", fields)
            return
        self.api.send("POST", "variables", {"key": name, **fields})

    def _create(self, head: Head, base: str, title: str, body: str, draft: bool) -> PullRequest:
        title = self._mark_title(title, draft)
        description = _disarm_commands(body)
        fields: dict[str, object] = {"source_branch": head.branch, "target_branch": base, "description": description}
        fields["title"] = title[:255]
        if head.fork:
            # A merge request is made in the project that has its branch.
            fields["target_project_id"] = self._find_project_id(self.path)
        created = self._projects.send("POST", f"{quote(head.fork or self.path, safe='')}/merge_requests", fields)
        return _parse_merge_request(created).replace(head_repository=head.fork)

    def jobs(self, commit: str) -> list[Job]:
        requests = self._requests_with(commit)
        pipelines = sorted(self._pipelines(commit, requests), key=lambda pipeline: pipeline["id"])
        # A schedule runs on whichever commit is its branch's tip at the time, and does not judge it.
        judging = [pipeline for pipeline in pipelines if pipeline.get("source") != "schedule"]
        newest = {(pipeline.get("source"), pipeline.get("ref")): pipeline for pipeline in judging}
        return [
            job.replace(branch=_branch_of(pipeline, requests))
            for pipeline in newest.values()
            for job in self._jobs_of(pipeline)
        ]

    def _requests_with(self, commit: str) -> list[Any]:
        with tolerate(_UNKNOWN_COMMIT):
            return self.api.list_all(f"repository/commits/{commit}/merge_requests")
        return []

    def _pipelines(self, commit: str, requests: list[Any]) -> list[Any]:
        pipelines = self.api.list_all("pipelines", sha=commit)
        # A merged-results pipeline runs on a trial merge, whose parents tell which head it stands for.
        for request in requests:
            if request["sha"] == commit:
                head = self.api.get(f"merge_requests/{request['iid']}").get("head_pipeline")
                if head and head.get("project_id") not in (None, request["target_project_id"]):
                    # A fork runs the pipelines of its own merge requests, and its branch may well be called main.
                    in_fork = {**head, "ref": f"fork:{request['source_branch']}", "in_fork": True}
                    pipelines += [in_fork] if head["sha"] == commit else []
                elif head and head["sha"] != commit and self._is_trial_merge(head, commit):
                    pipelines.append(head)
        return pipelines

    def _is_trial_merge(self, pipeline: Any, commit: str) -> bool:
        # Just after a push, the head pipeline is still that of the push before.
        return commit in self.api.get(f"repository/commits/{pipeline['sha']}")["parent_ids"][1:]

    def _jobs_of(self, pipeline: Any) -> list[Job]:
        if pipeline.get("in_fork"):
            return jobs_of_pipeline(pipeline, [])
        path = f"pipelines/{pipeline['id']}"
        jobs = [_parse_job(job).replace(log=f"jobs/{job['id']}/trace") for job in self.api.list_all(f"{path}/jobs")]
        bridges = self._trigger_jobs(path)
        own = jobs_of_pipeline(pipeline, [*jobs, *map(_parse_job, bridges)])
        return [*own, *(job for bridge in bridges for job in self._triggered_by(bridge, pipeline))]

    def _trigger_jobs(self, pipeline_path: str) -> list[Any]:
        """Lists a pipeline's trigger jobs. GitLab 19.2 added their route and deprecated the older `bridges`."""
        if self._has_trigger_jobs:
            with tolerate(HTTPStatus.NOT_FOUND):
                return self.api.list_all(f"{pipeline_path}/trigger_jobs")
        bridges = self.api.list_all(f"{pipeline_path}/bridges")
        self._has_trigger_jobs = False
        return bridges

    def _triggered_by(self, bridge: Any, parent: Any) -> list[Job]:
        """Lists the jobs of the pipeline that a trigger job started.

        A trigger job without a `strategy` passes once its pipeline exists, and GitLab lists no child pipeline.
        """
        triggered = bridge.get("downstream_pipeline")
        if not triggered or bridge.get("allow_failure"):
            return []
        # Older servers do not name the project, and another project's jobs may be closed to this user.
        is_child = triggered["sha"] == parent["sha"] and triggered.get("project_id") in (None, parent.get("project_id"))
        return self._jobs_of(triggered) if is_child else [_parse_job({**triggered, "name": bridge["name"]})]

    def activity(self, number: int) -> list[Activity]:
        notes = self.api.list_all(f"merge_requests/{number}/notes", sort="asc")
        return [_parse_note(note) for note in notes if not note["system"] or note["body"] in _REVIEWS]


def _disarm_commands(body: str) -> str:
    """Indents each line such as /merge, which GitLab would otherwise run as a command."""
    return ("\n" + body).replace("\r", "").replace("\n/", "\n /")[1:]


def jobs_of_pipeline(pipeline: Any, jobs: list[Job]) -> list[Job]:
    """Adds the pipeline itself to its jobs where it says more: it also covers statuses that other systems posted."""
    if pipeline["status"] == "skipped":
        return []
    whole = _parse_job({**pipeline, "name": "pipeline"})
    if whole.state == "blocked":
        # The stages behind a manual job stay "created" until a person starts it.
        jobs = [job for job in jobs if job.state != "pending"]
    explained = jobs and whole.state in ("success", *(job.state for job in jobs))
    return jobs if explained else [*jobs, whole]


def _branch_of(pipeline: Any, requests: list[Any]) -> str | None:
    """Returns the branch that a pipeline ran for.

    A merge request's pipeline runs on a ref such as refs/merge-requests/7/head, for the request's branch.
    """
    ref: str | None = pipeline.get("ref")
    for request in requests:
        is_own = request["source_project_id"] == request["target_project_id"]
        if is_own and ref and ref.startswith(f"refs/merge-requests/{request['iid']}/"):
            return str(request["source_branch"])
    return ref


def _parse_job(item: Any) -> Job:
    state = _STATES.get(item["status"], "failure")
    if item.get("allow_failure") and state != "pending":
        state = "success"
    reason = "GitLab waits for a person to start it." if state == "blocked" else None
    is_excused = state == "success" and item["status"] != "success"
    return Job(name=item["name"], state=state, url=item.get("web_url"), reason=reason, is_excused=is_excused)


def _parse_merge_request(item: Any) -> PullRequest:
    state = _REQUEST_STATES[item["state"]]
    # A fast-forward merge makes no commit of its own.
    landed = item.get("merge_commit_sha") or item.get("squash_commit_sha") or item["sha"]
    return PullRequest(
        number=item["iid"],
        url=item["web_url"],
        state=state,
        head=item["sha"] or "",
        base=item["target_branch"],
        merge_commit=landed if state == "merged" else None,
        title=item["title"],
        draft=bool(item.get("draft")),
        head_branch=item["source_branch"],
        head_repository=None if item["source_project_id"] == item["target_project_id"] else "",
    )


def _parse_note(note: Any) -> Activity:
    position = note.get("position") or {}
    return Activity(
        id=f"notes/{note['id']}",
        kind=_REVIEWS[note["body"]] if note["system"] else "commented",
        author=note["author"]["username"],
        time=note["created_at"],
        text="" if note["system"] else note["body"],
        path=position.get("new_path"),
        line=position.get("new_line"),
    )
