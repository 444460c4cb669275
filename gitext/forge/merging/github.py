"""Merges on GitHub, whose auto-merge and merge queue are only in its GraphQL API."""

from __future__ import annotations

import json
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from gitext.forge.api import Api, Rejected, tolerate
from gitext.forge.merging.base import AutoMerge, Merger, Terms, put_default_first
from gitext.forge.model import PullRequest
from gitext.forge.transport import Response
from gitext.project.cache import Cache

_QUERY = """query($url: URI!) { resource(url: $url) { ... on PullRequest {
  id mergeStateStatus isMergeQueueEnabled isInMergeQueue
  autoMergeRequest { enabledAt }
  baseRef { refUpdateRule { requiredStatusCheckContexts } }
  repository { mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed viewerDefaultMergeMethod }
  timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT, AUTO_MERGE_DISABLED_EVENT]) { nodes {
    ... on RemovedFromMergeQueueEvent { reason }
    ... on AutoMergeDisabledEvent { reason }
  } }
} } }"""
# GitHub would let an administrator merge past the first two.
_OBSTACLES = {
    "BLOCKED": "a rule of its base branch is not met, such as a required review",
    "BEHIND": "its base branch takes only requests that are up to date",
    "DIRTY": "it conflicts with its base branch",
}
_MERGEABLE = ("CLEAN", "HAS_HOOKS", "UNSTABLE")
_CI_RULES = ("required_status_checks", "workflows")


class GitHubMerger(Merger):
    def __init__(self, api: Api, cache: Cache) -> None:
        super().__init__(api)
        self._graphql = Api(api.transport, "graphql", cache)

    def read_terms(self, pull: PullRequest) -> Terms:
        item, rules = self._read(pull), self._list_rules(pull.base)
        project = item["repository"]
        allowed = {
            "merge": project["mergeCommitAllowed"],
            "squash": project["squashMergeAllowed"],
            "rebase": project["rebaseMergeAllowed"],
        }
        for rule in rules:
            named = (rule.get("parameters") or {}).get("allowed_merge_methods") or allowed
            allowed = {method: allowed[method] and method in named for method in allowed}
            allowed["merge"] &= rule["type"] != "required_linear_history"
        protection = (item["baseRef"] or {}).get("refUpdateRule") or {}
        by_rules = (job for rule in rules for job in (rule.get("parameters") or {}).get("required_status_checks", ()))
        has_queue = item["isMergeQueueEnabled"]
        return Terms(
            methods=() if has_queue else put_default_first(allowed, project["viewerDefaultMergeMethod"].lower()),
            has_queue=has_queue,
            waits_for_ci=bool(protection.get("requiredStatusCheckContexts"))
            or any(rule["type"] in _CI_RULES for rule in rules),
            required_jobs=(
                *(protection.get("requiredStatusCheckContexts") or ()),
                *(job["context"] for job in by_rules),
            ),
            is_checking=item["mergeStateStatus"] == "UNKNOWN",
            obstacle=_OBSTACLES.get(item["mergeStateStatus"]),
        )

    def _list_rules(self, branch: str) -> list[Any]:
        # Not every plan or server has rulesets.
        with tolerate(HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            return self.api.list_all(f"rules/branches/{quote(branch, safe='')}")
        return []

    def merge(self, pull: PullRequest, method: str) -> None:
        self.api.send("PUT", f"pulls/{pull.number}/merge", {"sha": pull.head, "merge_method": method})

    def hand_over(self, pull: PullRequest, method: str | None, terms: Terms) -> None:
        item = self._read(pull)
        fields = {"pullRequestId": item["id"], "expectedHeadOid": pull.head}
        if terms.has_queue and item["mergeStateStatus"] in _MERGEABLE:
            self._mutate("enqueuePullRequest", fields)
        else:
            self._mutate("enablePullRequestAutoMerge", fields | ({"mergeMethod": method.upper()} if method else {}))

    def take_back(self, pull: PullRequest) -> None:
        item = self._read(pull)
        if item["isInMergeQueue"]:
            self._mutate("dequeuePullRequest", {"id": item["id"]})
        elif item["autoMergeRequest"]:
            self._mutate("disablePullRequestAutoMerge", {"pullRequestId": item["id"]})

    def read_auto_merge(self, pull: PullRequest) -> AutoMerge:
        item = self._read(pull)
        if item["isInMergeQueue"] or item["autoMergeRequest"]:
            return AutoMerge(state="queued" if item["isInMergeQueue"] else "waiting")
        return AutoMerge(state="off", reason=next((event["reason"] for event in item["timelineItems"]["nodes"]), None))

    def _read(self, pull: PullRequest) -> Any:
        return self._ask(_QUERY, {"url": pull.url})["resource"]

    def _mutate(self, name: str, fields: dict[str, str]) -> None:
        input_type = f"{name[0].upper()}{name[1:]}Input"
        self._ask(
            f"mutation($input: {input_type}!) {{ {name}(input: $input) {{ clientMutationId }} }}", {"input": fields}
        )

    def _ask(self, query: str, variables: dict[str, object]) -> Any:
        answer = self._graphql.send("POST", "", {"query": query, "variables": variables})
        if answer.get("errors"):
            # GraphQL refuses with the status of a success.
            refusal = Response(status=HTTPStatus.OK.value, headers={}, body=json.dumps(answer).encode())
            raise Rejected(self.api.host, refusal, "Fix that, then run the same command again.")
        return answer["data"]
