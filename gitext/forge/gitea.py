"""Reads and writes pull requests, commit statuses and secrets on Gitea and Forgejo, through their REST API."""

from __future__ import annotations

from collections.abc import Iterator
from http import HTTPStatus
from itertools import islice
from typing import Any
from urllib.parse import quote, urljoin

from gitext.forge.api import Api, Rejected, tolerate
from gitext.forge.base import Forge
from gitext.forge.gitea_transport import GiteaTransport
from gitext.forge.model import Activity, ActivityKind, Description, Head, Job, JobState, PullRequest
from gitext.project.cache import Cache

_STATUSES: dict[str, JobState] = {
    "pending": "pending",
    "success": "success",
    "skipped": "success",
    "warning": "success",
}
_REVIEWS: dict[str, ActivityKind] = {
    "APPROVED": "approved",
    "REQUEST_CHANGES": "changes-requested",
    "COMMENT": "commented",
}
_RECENTLY_CLOSED = 50


class Gitea(Forge):
    HEAD_REF = "refs/pull/{}/head"
    DRAFT_PREFIX = "WIP: "
    TEMPLATES = tuple(f"{folder}pull_request_template.md" for folder in ("", ".forgejo/", ".gitea/", ".github/"))

    def __init__(self, transport: GiteaTransport, path: str, cache: Cache) -> None:
        self.api = Api(transport, f"repos/{path}", cache)
        self.path = path
        self._site = transport.site

    def pull_requests(self, head: Head) -> list[PullRequest]:
        """Gitea cannot filter by branch, so this reads the open requests and those that were closed lately.

        An older one is found only if it was for the default branch.
        """
        # The open ones come first, so that a request that is merged meanwhile is in one of the lists.
        listed = self.api.list_all("pulls", state="open", sort="oldest")
        closed = list(islice(self.api.items("pulls", state="closed", sort="recentupdate"), _RECENTLY_CLOSED))
        own = {item["number"]: item for item in (*listed, *closed) if head.is_head_of(_parse_pull_request(item))}
        found = list(own.values()) or (self._find_old_request(head) if len(closed) == _RECENTLY_CLOSED else [])
        # The list reads refs/pull/N/head, and only the request by itself reads the tip of the branch.
        pulls = [
            self.pull_request(item["number"]) if item["state"] == "open" else self._read_request(item) for item in found
        ]
        return list(filter(head.is_head_of, pulls))

    def _find_old_request(self, head: Head) -> list[Any]:
        base = quote(self.api.get("")["default_branch"], safe="")
        source = f"{head.fork}:{head.branch}" if head.fork else head.branch
        with tolerate(HTTPStatus.NOT_FOUND):
            return [self.api.get(f"pulls/{base}/{quote(source, safe='/:')}")]
        return []

    def pull_request(self, number: int) -> PullRequest:
        return self._read_request(self.api.get(f"pulls/{number}"))

    def _read_request(self, item: Any) -> PullRequest:
        """Parses a pull request, and asks for the true head of one that has ended.

        Gitea reports the tip that the branch has now, with any commits that were pushed after the merge.
        """
        pull = _parse_pull_request(item)
        if pull.state == "open":
            return pull
        with tolerate(HTTPStatus.NOT_FOUND):
            found = self.api.get(f"git/refs/pull/{pull.number}/head")
            return pull.replace(head=(found[0] if isinstance(found, list) else found)["object"]["sha"])
        # Without its ref, nothing is known to have been part of it but what it started from.
        return pull.replace(head=item["merge_base"])

    def pull_requests_into(self, base: str) -> list[PullRequest]:
        # Older servers ignore `base_branch`.
        listed = self.api.list_all("pulls", base_branch=base, state="open", sort="oldest")
        return [pull for pull in map(_parse_pull_request, listed) if pull.base == base]

    def retarget(self, number: int, base: str) -> PullRequest:
        return _parse_pull_request(self.api.send("PATCH", f"pulls/{number}", {"base": base}))

    def describe(self, number: int) -> Description:
        item = self.api.get(f"pulls/{number}")
        return Description(
            title=item["title"].removeprefix(self.DRAFT_PREFIX), body=item["body"], draft=bool(item.get("draft"))
        )

    def reword(self, pull: PullRequest, title: str | None, body: str | None) -> PullRequest:
        fields: dict[str, object] = {} if body is None else {"body": body}
        if title is not None:
            fields["title"] = self._mark_title(title, pull.draft)
        return _parse_pull_request(self.api.send("PATCH", f"pulls/{pull.number}", fields))

    def set_secret(self, name: str, value: str) -> None:
        self.api.send("PUT", f"actions/secrets/{name}", {"data": value})

    def _create(self, head: Head, base: str, title: str, body: str, draft: bool) -> PullRequest:
        title = self._mark_title(title, draft)
        source = f"{head.fork.partition('/')[0]}:{head.branch}" if head.fork else head.branch
        fields: dict[str, object] = {"head": source, "base": base, "title": title[:255], "body": body}
        return _parse_pull_request(self.api.send("POST", "pulls", fields))

    def jobs(self, commit: str) -> list[Job]:
        try:
            # Despite its name this order is oldest first, so a new status does not shift the pages.
            statuses = self.api.list_all(f"statuses/{commit}", sort="highestindex")
        except Rejected as rejection:
            if rejection.status != HTTPStatus.NOT_FOUND:
                raise
            # A project that is hidden from this login gets the same answer as an unknown commit.
            self.api.get("")
            return []
        newest = {status["context"]: status for status in sorted(statuses, key=lambda status: status["id"])}
        return [self._parse_status(status) for status in newest.values()]

    def _parse_status(self, status: Any) -> Job:
        # Gitea's own Actions give an address without the host.
        address = status.get("target_url") or None
        url = urljoin(self._site.url, address) if address and address.startswith("/") else address
        # Actions report a cancelled job as a failure, and older ones a skipped job as a success. The description tells.
        description = status.get("description")
        state = "cancelled" if description == "Has been cancelled" else _STATUSES.get(status["status"], "failure")
        is_skipped = status["status"] == "skipped" or description == "Has been skipped"
        return Job(name=status["context"] or "default", state=state, url=url, is_excused=is_skipped)

    def activity(self, number: int) -> list[Activity]:
        comments = self.api.list_all(f"issues/{number}/comments")
        return [*self._reviews(number), *(_parse_activity("comments", item, "commented") for item in comments)]

    def _reviews(self, number: int) -> Iterator[Activity]:
        for review in self.api.list_all(f"pulls/{number}/reviews"):
            # The list also holds one's own draft, and requests for a review.
            kind = _REVIEWS.get(review["state"])
            if kind and (review["body"] or kind != "commented"):
                yield _parse_activity("reviews", review, "dismissed" if review.get("dismissed") else kind)
            if kind and review["comments_count"]:
                for item in self.api.get(f"pulls/{number}/reviews/{review['id']}/comments"):
                    yield _parse_activity("comments", item, "commented")


def _parse_pull_request(item: Any) -> PullRequest:
    head = item["head"]
    is_own = head["repo_id"] == item["base"]["repo_id"]
    return PullRequest(
        number=item["number"],
        url=item["html_url"],
        state="merged" if item["merged"] else item["state"],
        head=head["sha"],
        base=item["base"]["label"],
        merge_commit=item["merge_commit_sha"] if item["merged"] else None,
        title=item["title"],
        draft=bool(item.get("draft")),
        # Once the branch is deleted, `ref` reads refs/pull/N/head.
        head_branch=head["label"],
        head_repository=None if is_own else (head["repo"] or {}).get("full_name", ""),
    )


def _parse_activity(group: str, item: Any, kind: ActivityKind) -> Activity:
    return Activity(
        id=f"{group}/{item['id']}",
        kind=kind,
        author=(item.get("user") or {}).get("login", "ghost"),
        time=item.get("submitted_at") or item["created_at"],
        text=item["body"],
        path=item.get("path"),
        line=item.get("position") or item.get("original_position") or None,
    )
