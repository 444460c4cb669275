"""Teaches the mock forge to merge, with auto-merge and a queue, by GitHub's GraphQL schema and GitLab's API docs."""

import re


class Merging:
    def __init__(self, forge, *, has_queue=False, requires_ci=False):
        self.forge, self.has_queue, self.requires_ci = forge, has_queue, requires_ci
        self.state, self.reason = "off", None
        self.is_blocked = False
        self.loses_answer = False
        self.before_merge = lambda: None
        known = forge.dialect.routes
        forge.dialect.routes = lambda: known() | getattr(self, f"{forge.kind}_routes")()

    def throw_out(self, reason):
        self.state, self.reason = "off", reason

    def merge(self, head, method):
        self.before_merge()
        if head != self.forge.pulls[0].head:
            return 409, {"message": "Head branch was modified"}
        self.forge.merge(1, method)
        return (502, {}) if self.loses_answer else (200, {})

    def hand_over(self, head, state):
        assert head == self.forge.pulls[0].head
        self.state = state

    def github_routes(self):
        return {
            r"POST /graphql": self.graphql,
            r"GET rules/branches/main": lambda _request: (200, [{"type": "required_status_checks"}] * self.requires_ci),
            r"PUT pulls/1/merge": lambda request: self.merge(request.body["sha"], request.body["merge_method"]),
        }

    def graphql(self, request):
        if mutation := re.search(r"(\w+)\(input", request.body["query"]):
            state = {"enablePullRequestAutoMerge": "waiting", "enqueuePullRequest": "queued"}.get(mutation[1])
            if state and self.reason == "forbidden":
                return 200, {"data": None, "errors": [{"message": "Auto merge is not allowed for this repository"}]}
            if state:
                self.hand_over(request.body["variables"]["input"]["expectedHeadOid"], state)
            else:
                self.throw_out(None)
            return 200, {"data": {}}
        allowed = {"mergeCommitAllowed": True, "squashMergeAllowed": True, "rebaseMergeAllowed": False}
        pull = {
            "id": "PR_1",
            "mergeStateStatus": "BLOCKED" if self.is_blocked else "CLEAN",
            "isMergeQueueEnabled": self.has_queue,
            "isInMergeQueue": self.state == "queued",
            "autoMergeRequest": {"enabledAt": "now"} if self.state == "waiting" else None,
            "baseRef": {"refUpdateRule": None},
            "repository": allowed | {"viewerDefaultMergeMethod": "SQUASH"},
            "timelineItems": {"nodes": [{"reason": self.reason}] if self.reason else []},
        }
        return 200, {"data": {"resource": pull}}

    def gitlab_routes(self):
        project = {
            "merge_method": "merge",
            "squash_option": "default_on",
            "merge_trains_enabled": self.has_queue,
            "merge_pipelines_enabled": self.has_queue,
            "only_allow_merge_if_pipeline_succeeds": self.requires_ci,
        }
        note = {
            "id": 1,
            "system": True,
            "body": f"removed this merge request from the merge train because {self.reason}",
        }
        train = (200, {"status": "fresh"}) if self.state == "queued" else (404, {"message": "404 Not found"})
        return {
            "GET " + re.escape(self.forge.dialect.root.rstrip("/")): lambda _request: (200, project),
            r"GET merge_requests/(\d+)": self.read,
            r"GET merge_requests/(\d+)/notes": lambda _request, _number: (200, [note] if self.reason else []),
            r"GET merge_trains/merge_requests/1": lambda _request: train,
            r"POST merge_trains/merge_requests/1": self.board,
            r"POST merge_requests/1/cancel_merge_when_pipeline_succeeds": lambda _request: (201, self.throw_out(None)),
            r"PUT merge_requests/1/merge": self.accept,
        }

    def read(self, request, number):
        return 200, self.forge.dialect.read(request, number)[1] | {
            "squash": True,
            "detailed_merge_status": "not_approved" if self.is_blocked else "mergeable",
            "merge_when_pipeline_succeeds": self.state == "waiting",
        }

    def board(self, request):
        return 201, self.hand_over(request.body["sha"], "queued")

    def accept(self, request):
        if request.body.get("auto_merge"):
            return 200, self.hand_over(request.body["sha"], "waiting")
        return self.merge(request.body["sha"], "squash" if request.body["squash"] else "merge")
