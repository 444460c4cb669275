"""Reads and writes pull requests, CI jobs and secrets on GitHub, through `gh api`."""

from __future__ import annotations

from typing import Any

from gitext.errors import EnvironmentFailure
from gitext.forge import programs
from gitext.forge.api import Api
from gitext.forge.base import Forge
from gitext.forge.github_jobs import JobReader
from gitext.forge.model import Activity, ActivityKind, Description, Head, Job, PullRequest
from gitext.forge.transport import ProgramTransport
from gitext.project.cache import Cache

_REVIEWS: dict[str, ActivityKind] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes-requested",
    "DISMISSED": "dismissed",
}


class GitHub(Forge):
    HEAD_REF = "refs/pull/{}/head"
    TEMPLATES = tuple(
        f"{folder}pull_request_template{ending}"
        for folder in (".github/", "", "docs/")
        for ending in (".md", ".txt", "")
    )

    def __init__(self, host: str, path: str, cache: Cache) -> None:
        transport = ProgramTransport("gh", host, {"X-GitHub-Api-Version": "2022-11-28"})
        self.api = Api(transport, f"repos/{path}", cache)
        self._job_reader = JobReader(self.api)
        self.path = path

    def pull_requests(self, head: Head) -> list[PullRequest]:
        listed = self.api.list_all("pulls", head=self._label(head), state="all")
        return list(filter(head.is_head_of, map(_parse_pull_request, listed)))

    def _label(self, head: Head) -> str:
        return f"{(head.fork or self.path).partition('/')[0]}:{head.branch}"

    def pull_request(self, number: int) -> PullRequest:
        return _parse_pull_request(self.api.get(f"pulls/{number}"))

    def pull_requests_into(self, base: str) -> list[PullRequest]:
        listed = map(_parse_pull_request, self.api.list_all("pulls", base=base, state="open"))
        return [pull for pull in listed if pull.base == base]

    def retarget(self, number: int, base: str) -> PullRequest:
        return _parse_pull_request(self.api.send("PATCH", f"pulls/{number}", {"base": base}))

    def describe(self, number: int) -> Description:
        item = self.api.get(f"pulls/{number}")
        return Description(title=item["title"], body=item["body"] or "", draft=bool(item.get("draft")))

    def reword(self, pull: PullRequest, title: str | None, body: str | None) -> PullRequest:
        fields: dict[str, object] = {key: text for key, text in (("title", title), ("body", body)) if text is not None}
        return _parse_pull_request(self.api.send("PATCH", f"pulls/{pull.number}", fields))

    def set_secret(self, name: str, value: str) -> None:
        # The API takes only a value that is encrypted for the repository, which gh does.
        host = self.api.host
        finished = programs.run("gh", host, ["secret", "set", name, "--repo", f"{host}/{self.path}"], value.encode())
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
        return self._job_reader.jobs(commit)

    def activity(self, number: int) -> list[Activity]:
        paths = (f"pulls/{number}/reviews", f"pulls/{number}/comments", f"issues/{number}/comments")
        found = [_parse_activity(path, item) for path in paths for item in self.api.list_all(path)]
        # A review that is still a draft has no time, and one that only wraps line comments has no text.
        return [item for item in found if item.time and (item.text or item.kind != "commented")]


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
