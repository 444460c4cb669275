"""Merges on GitLab, directly, by its auto-merge or on a merge train."""

from __future__ import annotations

from http import HTTPStatus

from gitext.forge.api import tolerate
from gitext.forge.merging.base import AutoMerge, Merger, Terms, put_default_first
from gitext.forge.model import PullRequest

_CHECKING = ("unchecked", "checking", "preparing", "approvals_syncing")
_RUNNING = ("created", "waiting_for_resource", "preparing", "pending", "running")
# GitLab tells why it took a request out only in a note that it writes itself.
_REMOVALS = (
    "removed this merge request from the merge train",
    "aborted automatic add to merge train",
    "cancelled automatic add to merge train",
    "aborted the automatic merge",
    "canceled the automatic merge",
)


class GitLabMerger(Merger):
    def read_terms(self, pull: PullRequest) -> Terms:
        project, item = self.api.get(""), self.api.get(f"merge_requests/{pull.number}")
        # A request can only choose whether it is squashed. The rest is the project's setting.
        unsquashed = "fast-forward-only" if project["merge_method"] == "ff" else "merge"
        squashing = project.get("squash_option")
        allowed = {unsquashed: squashing != "always", "squash": squashing != "never"}
        pipeline = item.get("head_pipeline") or {}
        status = item.get("detailed_merge_status", "mergeable")
        is_running = pipeline.get("sha") == pull.head and pipeline["status"] in _RUNNING
        waits_for_ci = bool(project.get("only_allow_merge_if_pipeline_succeeds")) or is_running
        return Terms(
            methods=put_default_first(allowed, "squash" if item.get("squash") else unsquashed),
            has_queue=bool(project.get("merge_trains_enabled") and project.get("merge_pipelines_enabled")),
            waits_for_ci=waits_for_ci,
            # GitLab waits for a whole pipeline.
            required_jobs=("*",) if waits_for_ci else (),
            is_checking=status in _CHECKING,
            obstacle=None if status in ("mergeable", *_CHECKING) else f"its merge status is {status}",
        )

    def merge(self, pull: PullRequest, method: str) -> None:
        self.api.send("PUT", f"merge_requests/{pull.number}/merge", {"sha": pull.head, "squash": method == "squash"})

    def hand_over(self, pull: PullRequest, method: str | None, terms: Terms) -> None:
        fields: dict[str, object] = {"sha": pull.head, "squash": method == "squash"}
        # Older servers know auto_merge only by its former names.
        if terms.has_queue:
            pipeline = self.api.get(f"merge_requests/{pull.number}").get("head_pipeline") or {}
            is_ready = pipeline.get("status") == "success" and not terms.obstacle
            fields |= {} if is_ready else {"auto_merge": True, "when_pipeline_succeeds": True}
            self.api.send("POST", f"merge_trains/merge_requests/{pull.number}", fields)
        else:
            fields |= {"auto_merge": True, "merge_when_pipeline_succeeds": True}
            self.api.send("PUT", f"merge_requests/{pull.number}/merge", fields)

    def take_back(self, pull: PullRequest) -> None:
        self.api.send("POST", f"merge_requests/{pull.number}/cancel_merge_when_pipeline_succeeds", {})

    def read_auto_merge(self, pull: PullRequest) -> AutoMerge:
        # A request goes from waiting to the train, so in this order none is missed on its way.
        item = self.api.get(f"merge_requests/{pull.number}")
        if item["state"] == "locked" or self._is_on_train(pull):
            return AutoMerge(state="queued")
        if item.get("merge_when_pipeline_succeeds"):
            return AutoMerge(state="waiting")
        notes = self.api.get(f"merge_requests/{pull.number}/notes", sort="desc")
        removals = (note["body"] for note in notes if note["system"] and note["body"].startswith(_REMOVALS))
        return AutoMerge(state="off", reason=next(removals, "").partition(" [Learn more]")[0] or None)

    def _is_on_train(self, pull: PullRequest) -> bool:
        # The first is the answer of a plan that has no trains.
        with tolerate(HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            return bool(self.api.get(f"merge_trains/merge_requests/{pull.number}"))
        return False
