"""Follows a branch's pull request: its state, its checks and what reviewers say."""

from __future__ import annotations

from gitext.errors import NoAnswer, Refusal, UsageError
from gitext.forge.ci import state_records
from gitext.forge.ci.recorded_status import CiStatus
from gitext.forge.ci.refresh import Watch
from gitext.forge.ci.shared_poll import Poller
from gitext.forge.ci.wait import status_error, summary
from gitext.forge.forks import find_source
from gitext.forge.model import Activity, PullRequest
from gitext.forge.remote_forge import require_forge
from gitext.git import refs
from gitext.project.project import Project
from gitext.value import Value


class Standing(Value):
    """Where a branch's pull request stands: its state, its CI and its reviews."""

    branch: str
    pull_request: PullRequest
    ci: CiStatus
    activity: tuple[Activity, ...]
    news: tuple[Activity, ...]
    """The activity that this worktree has not been shown before."""
    approved_by: tuple[str, ...]
    changes_requested_by: tuple[str, ...]


class Follower:
    """Looks at one branch's pull request, and remembers what this worktree has been shown of it."""

    def __init__(self, project: Project, branch: str | None, timeout: float | None = None) -> None:
        self.project = project
        self.forge = require_forge(project, project.gate_config())
        self.poller = Poller(project, timeout)
        self.branch = _choose_branch(project, branch)
        self.head = find_source(project, self.branch).head
        # The project has no such branch if it is a fork's, and each forge names its runs in another way.
        self.watch = Watch(project, self.poller, None if self.head.fork else self.branch)
        self._key = f"{project.repo.git_dir} {self.branch}".encode(errors="surrogateescape")
        self.shown: Standing | None = project.cache.get("pull-requests", self._key)

    def look(self) -> Standing:
        pull, activity = self.poller.shared(f"pull request {self.branch!r}", self._ask_forge)
        fetched = self.project.repo.find(pull.head)
        seen = {item.id for item in self.shown.activity} if self.shown else set()
        verdicts = {item.author: item.kind for item in activity if item.kind != "commented"}
        return Standing(
            branch=self.branch,
            pull_request=pull,
            ci=self.watch.look(pull.head) if fetched else self._look_at_unfetched(pull.head),
            activity=activity,
            news=tuple(item for item in activity if item.id not in seen),
            approved_by=tuple(name for name, kind in verdicts.items() if kind == "approved"),
            changes_requested_by=tuple(name for name, kind in verdicts.items() if kind == "changes-requested"),
        )

    def mark_shown(self, standing: Standing) -> Standing:
        self.project.cache.put("pull-requests", self._key, standing)
        return standing

    def has_news(self, standing: Standing) -> bool:
        turned_green = standing.ci.state == "success" and not (self.shown and self.shown.ci == standing.ci)
        return bool(standing.news) or turned_green

    def _look_at_unfetched(self, head: str) -> CiStatus:
        return self.watch.own(head) if head else CiStatus(commit="", state="none")

    def _ask_forge(self) -> tuple[PullRequest, tuple[Activity, ...]]:
        pull = self.forge.find_pull_request(self.head, self.project.repo.resolve(refs.HEADS + self.branch))
        if pull is None:
            raise NoAnswer(
                "NO_PULL_REQUEST",
                f"{self.branch} has no pull request on {self.forge.api.host}.",
                remediation="Under the pull-request workflow, open one with: git repo worktree finish",
            )
        state_records.note_pull_request(self.project, pull, self.branch)
        return pull, tuple(sorted(self.forge.activity(pull.number), key=lambda item: item.time))


def status(project: Project, branch: str | None) -> Standing:
    follower = Follower(project, branch)
    return follower.mark_shown(follower.look())


def wait(project: Project, branch: str | None, *, until_merged: bool = False, timeout: float | None = None) -> Standing:
    """Returns when the request is merged, or has news: a review, a comment, or checks that have turned green."""
    project.listener.progress("Asking about the pull request")
    follower = Follower(project, branch, project.gate_config().forge.timeout if timeout is None else timeout)
    while True:
        standing = follower.poller.patiently(follower.look)
        pull = standing.pull_request
        fields: dict[str, object] = {"number": pull.number, "url": pull.url}
        if pull.state == "closed":
            message = f"Pull request {pull.number} was closed without being merged."
            raise Refusal("PULL_REQUEST_CLOSED", message, fields=fields, remediation=f"Reopen it at {pull.url}")
        if pull.state == "merged" or (not until_merged and follower.has_news(standing)):
            return follower.mark_shown(standing)
        if standing.ci.state in ("failure", "blocked"):
            raise status_error(project, follower.watch.forge, standing.ci)
        project.listener.progress(f"Pull request {pull.number} is open. {summary(standing.ci)}")
        if not follower.poller.pause():
            raise NoAnswer(
                "PULL_REQUEST_TIMEOUT",
                f"Stopped waiting after {follower.poller.waited:.0f} s. Pull request {pull.number} is still open.",
                fields=fields,
                remediation="Run the same command again.",
                retryable=True,
            )


def _choose_branch(project: Project, name: str | None) -> str:
    branch = name or refs.current_branch(project.repo)
    if not branch:
        raise UsageError("USAGE", "No branch is checked out here.", remediation="git repo pr status BRANCH")
    return branch
