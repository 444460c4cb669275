"""Follows a branch's pull request: its state, its checks and what reviewers say."""

from __future__ import annotations

from gitext.errors import NoAnswer, Refusal
from gitext.forge.chosen_request import ChosenRequest
from gitext.forge.ci import state_records
from gitext.forge.ci.recorded_status import CiStatus
from gitext.forge.ci.refresh import Watch
from gitext.forge.ci.shared_poll import Poller
from gitext.forge.ci.wait import status_error, summary
from gitext.forge.forks import find_source
from gitext.forge.merging.base import AutoMerge
from gitext.forge.merging.handovers import Handovers
from gitext.forge.model import Activity, Head, PullRequest
from gitext.forge.remote_forge import require_forge
from gitext.git import history, refs, remotes
from gitext.git.remotes import RemoteBranch
from gitext.project.project import Project
from gitext.value import Value


class RequestStatus(Value):
    """Where a branch's pull request stands: its state, its CI and its reviews."""

    branch: str
    pull_request: PullRequest
    ci: CiStatus
    activity: tuple[Activity, ...]
    news: tuple[Activity, ...]
    """The activity that this worktree has not been shown before."""
    approved_by: tuple[str, ...]
    changes_requested_by: tuple[str, ...]
    auto_merge: AutoMerge | None = None
    """Where it waits, if this clone has left its merge to the forge."""


class Follower:
    """Looks at one branch's pull request, and remembers what this worktree has been shown of it."""

    def __init__(self, project: Project, chosen: ChosenRequest, timeout: float | None = None) -> None:
        git_dir = project.repo.git_dir
        # Where no config is committed, that of the current checkout would serve, and that may be a stranger's.
        self.project = project = project.from_home() if chosen.numbered else project
        self.forge = require_forge(project, project.gate_config())
        self.handovers = Handovers(project, self.forge)
        self.poller = Poller(project, timeout)
        self.chosen, self.branch = chosen, chosen.branch
        self._copy: RemoteBranch | None = None
        if chosen.numbered:
            self.head = Head(branch=chosen.numbered.head_branch, fork=chosen.numbered.head_repository)
        else:
            source = find_source(project, self.branch)
            self.head, self._copy = source.head, source.copy
        # The project has no such branch if it is a fork's, and each forge names its runs in another way.
        self.watch = Watch(project, self.poller, self.head.branch if self.head.fork is None else None)
        # No branch's name has a space in it.
        self._subject = f"number {chosen.numbered.number}" if chosen.numbered else self.branch
        self._key = f"{git_dir} {self._subject}".encode(errors="surrogateescape")
        self.shown: RequestStatus | None = project.cache.get("pull-requests", self._key)

    def look(self) -> RequestStatus:
        pull, auto_merge, activity = self.poller.shared(f"pull request {self._subject!r}", self._ask_forge)
        fetched = self.project.repo.find(pull.head)
        seen = {item.id for item in self.shown.activity} if self.shown else set()
        verdicts = {item.author: item.kind for item in activity if item.kind != "commented"}
        return RequestStatus(
            branch=self.branch,
            pull_request=pull,
            ci=self.watch.look(pull.head) if fetched else self._look_at_unfetched(pull.head),
            auto_merge=auto_merge,
            activity=activity,
            news=tuple(item for item in activity if item.id not in seen),
            approved_by=tuple(name for name, kind in verdicts.items() if kind == "approved"),
            changes_requested_by=tuple(name for name, kind in verdicts.items() if kind == "changes-requested"),
        )

    def mark_shown(self, standing: RequestStatus) -> RequestStatus:
        self.project.cache.put("pull-requests", self._key, standing)
        return standing

    def has_news(self, standing: RequestStatus) -> bool:
        turned_green = standing.ci.state == "success" and not (self.shown and self.shown.ci == standing.ci)
        # Green checks ask nothing of someone who has left the merge to the forge.
        return bool(standing.news) or (turned_green and not standing.auto_merge)

    def _look_at_unfetched(self, head: str) -> CiStatus:
        return self.watch.own(head) if head else CiStatus(commit="", state="none")

    def find_pull_request(self) -> PullRequest:
        if self.chosen.numbered:
            return self.forge.pull_request(self.chosen.numbered.number)
        pull = self.forge.find_pull_request(self.head, self.project.repo.resolve(refs.HEADS + self.branch))
        if pull is None:
            raise NoAnswer(
                "NO_PULL_REQUEST",
                f"{self.branch} has no pull request on {self.forge.api.host}.",
                remediation="Under the pull-request workflow, open one with: git repo worktree finish",
            )
        return pull

    def _correct_head(self, pull: PullRequest) -> PullRequest:
        """Asks git for the head if the forge names one that this clone has pushed over.

        A forge takes in a push after it has answered it, and until then the earlier head's CI would count.
        """
        repo, copy = self.project.repo, self._copy
        if copy is None or pull.state != "open" or repo.resolve(copy.tracking_ref) in (None, pull.head):
            return pull
        if pull.head not in history.former_values(repo, copy.tracking_ref):
            return pull
        return pull.replace(head=remotes.resolve_on_remote(repo, copy.remote, copy.ref) or pull.head)

    def _ask_forge(self) -> tuple[PullRequest, AutoMerge | None, tuple[Activity, ...]]:
        pull, auto_merge = self.handovers.follow(self._correct_head(self.find_pull_request()))
        state_records.note_pull_request(self.project, pull, self.head.branch)
        return pull, auto_merge, tuple(sorted(self.forge.activity(pull.number), key=lambda item: item.time))


def status(project: Project, chosen: ChosenRequest) -> RequestStatus:
    follower = Follower(project, chosen)
    return follower.mark_shown(follower.look())


def wait(
    project: Project, chosen: ChosenRequest, *, until_merged: bool = False, timeout: float | None = None
) -> RequestStatus:
    """Returns when the request is merged, or has news: a review, a comment, or checks that have turned green."""
    project.listener.progress("Asking about the pull request")
    follower = Follower(project, chosen, project.gate_config().forge.timeout if timeout is None else timeout)
    while True:
        standing = follower.poller.patiently(follower.look)
        pull = standing.pull_request
        if pull.state == "closed":
            raise build_closed_error(pull)
        if standing.auto_merge:
            follower.handovers.refuse_if_dropped(pull, standing.auto_merge, chosen.argument)
        if pull.state == "merged" or (not until_merged and follower.has_news(standing)):
            return follower.mark_shown(standing)
        if standing.ci.state in ("failure", "blocked"):
            error = status_error(project, follower.watch.forge, standing.ci)
            raise follower.handovers.take_back_for(pull, error) if standing.ci.state == "failure" else error
        project.listener.progress(
            f"Pull request {pull.number} is {describe_state(pull, standing.auto_merge)}. {summary(standing.ci)}"
        )
        if not follower.poller.pause():
            raise build_timeout_error(pull, follower.poller.waited)


def describe_state(pull: PullRequest, auto_merge: AutoMerge | None) -> str:
    """Says where the request stands, in words that follow "is"."""
    if auto_merge and auto_merge.state != "off":
        return "in the merge queue" if auto_merge.state == "queued" else "set to be merged once it is ready"
    return "a draft" if pull.draft and pull.state == "open" else pull.state


def build_closed_error(pull: PullRequest) -> Refusal:
    return Refusal(
        "PULL_REQUEST_CLOSED",
        f"Pull request {pull.number} was closed without being merged.",
        fields={"number": pull.number, "url": pull.url},
        remediation=f"Reopen it at {pull.url}",
    )


def build_timeout_error(pull: PullRequest, seconds: float) -> NoAnswer:
    return NoAnswer(
        "PULL_REQUEST_TIMEOUT",
        f"Stopped waiting after {seconds:.0f} s. Pull request {pull.number} is still open.",
        fields={"number": pull.number, "url": pull.url},
        remediation="Run the same command again.",
        retryable=True,
    )
