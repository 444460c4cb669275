"""Merges on Gitea and Forgejo, directly or once the required statuses have passed."""

from __future__ import annotations

import itertools
from urllib.parse import quote

from gitext.forge.merging.base import AutoMerge, Merger, Terms, put_default_first
from gitext.forge.model import PullRequest

_SETTINGS = {
    "merge": "allow_merge_commits",
    "squash": "allow_squash_merge",
    "rebase": "allow_rebase",
    "rebase-merge": "allow_rebase_explicit",
    "fast-forward-only": "allow_fast_forward_only_merge",
}
_SCHEDULED, _CANCELLED = "pull_scheduled_merge", "pull_cancel_scheduled_merge"
_PAGE_SIZE = 50


class GiteaMerger(Merger):
    def read_terms(self, pull: PullRequest) -> Terms:
        project, base = self.api.get(""), self.api.get(f"branches/{quote(pull.base)}")
        allowed = {method: bool(project.get(setting)) for method, setting in _SETTINGS.items()}
        required = tuple(base["status_check_contexts"] or ()) if base["enable_status_check"] else ()
        return Terms(
            methods=put_default_first(allowed, project["default_merge_style"]),
            waits_for_ci=bool(required),
            required_jobs=required,
            # Gitea says the same of a conflict as of a request that it has yet to check.
            is_checking=not self.api.get(f"pulls/{pull.number}")["mergeable"],
        )

    def merge(self, pull: PullRequest, method: str) -> None:
        self.api.send("POST", f"pulls/{pull.number}/merge", {"Do": method, "head_commit_id": pull.head})

    def hand_over(self, pull: PullRequest, method: str | None, terms: Terms) -> None:
        """Gitea takes the head here but does not keep it: it will merge whichever passes."""
        fields: dict[str, object] = {"Do": method, "head_commit_id": pull.head, "merge_when_checks_succeed": True}
        self.api.send("POST", f"pulls/{pull.number}/merge", fields)

    def take_back(self, pull: PullRequest) -> None:
        self.api.send("DELETE", f"pulls/{pull.number}/merge", {})

    def read_auto_merge(self, pull: PullRequest) -> AutoMerge:
        """Only the timeline shows a scheduled merge. Its pages tell neither a total nor whether another follows."""
        state = AutoMerge(state="off")
        for page in itertools.count(1):
            events = self.api.get(f"issues/{pull.number}/timeline", limit=_PAGE_SIZE, page=page)
            if not events:
                break
            for event in events:
                if event["type"] == _SCHEDULED:
                    state = AutoMerge(state="waiting")
                elif event["type"] == _CANCELLED:
                    state = AutoMerge(state="off", reason=f"{(event['user'] or {}).get('login', 'ghost')} cancelled it")
        return state
