"""Runs `pr merge`: holds a pull request's head to CI and to `verify`, then has the forge merge that very head."""

from __future__ import annotations

import re

from gitext.errors import GitextError, UsageError
from gitext.forge.api import Rejected
from gitext.forge.chosen_request import ChosenRequest
from gitext.forge.ci import pull_request_status
from gitext.forge.merging.base import AutoMerge, Terms
from gitext.forge.model import PullRequest
from gitext.forge.programs import Unreachable
from gitext.gates.messages.forge_squash import judge_title
from gitext.gates.messages.presets import NO_RULES, rules_for
from gitext.gates.verify import verification
from gitext.gates.verify.span import commits_of, error_for
from gitext.git import cherry_pick, remotes
from gitext.project import targets
from gitext.project.project import Project
from gitext.text import some
from gitext.value import Value
from gitext.workflow.landing import remote_branches, request_checks
from gitext.workflow.merging.refusals import MergeRefusals
from gitext.workflow.merging.waits import MergeWaits
from gitext.workflow.worktrees import merged_pull_requests
from gitext.workflow.worktrees.retargeting import retarget_children

# Gitea and GitHub say this when another request has just been merged.
_BASE_MOVED = re.compile("try again later|base branch was modified", re.IGNORECASE)
_ATTEMPTS = 4
_FINISH = "git repo worktree finish"


class MergeOutcome(Value):
    """The result of `pr merge`: the request is merged, or it is open and `auto_merge` says where it waits."""

    branch: str
    pull_request: PullRequest
    auto_merge: AutoMerge | None = None


def merge_pull_request(
    project: Project,
    chosen: ChosenRequest,
    *,
    auto: bool,
    method: str | None = None,
    timeout: float | None = None,
    finish: str = _FINISH,
) -> MergeOutcome:
    """Merges the pull request. With `auto`, the forge does the waiting. Hints to propose it again name `finish`."""
    if chosen.numbered:
        project = project.from_home()
    view = targets.view_for_branch(project, chosen.branch)
    if chosen.numbered and chosen.tip is None:
        view = targets.find_view_of_target(project, chosen.numbered.base) or project
    return _Merge(view, chosen, auto, method, timeout, finish).run()


class _Merge:
    """One `pr merge`."""

    def __init__(
        self,
        project: Project,
        chosen: ChosenRequest,
        auto: bool,
        method: str | None,
        timeout: float | None,
        finish: str,
    ) -> None:
        self.project, self.chosen, self.auto, self.method = project, chosen, auto, method
        self.branch = chosen.branch
        self.config = project.gate_config()
        seconds = self.config.forge.timeout if timeout is None else timeout
        self.follower = pull_request_status.Follower(project, chosen, seconds)
        self.forge, self.poller, self.handovers = self.follower.forge, self.follower.poller, self.follower.handovers
        base = targets.find_upstream(project)
        assert base, "A forge is found through the upstream."
        self.base = base
        self.refusals = MergeRefusals(project, chosen, self.follower, base=base.name, method=method, finish=finish)
        self.waits = MergeWaits(project, self.config, self.follower, self.refusals, auto=auto)

    def run(self) -> MergeOutcome:
        self.project.listener.progress(f"Looking for the pull request of {self.branch}")
        pull = self.waits.find_checked_head(self.chosen)
        if pull.state == "merged":
            return self._record(pull, pull)
        self.refusals.raise_if_changed(pull, pull)
        terms = self.handovers.merger.read_terms(pull)
        upstream = self._judge(pull, self._choose_method(terms))
        config = self.project.config_at(upstream) or self.config
        checks = request_checks.list_required(self.project, pull, upstream, config)
        is_green, has_waited = self.waits.await_ci(pull, terms)
        if checks:
            is_green = self.waits.await_check_jobs(pull, checks) and is_green

        terms = self.waits.await_terms(pull, is_green)
        method = self._choose_method(terms)
        now = self.forge.pull_request(pull.number)
        if now.state == "merged":
            return self._record(pull, now)
        self.refusals.raise_if_changed(pull, now)
        if has_waited or checks:
            # Meanwhile a reviewer may have rejected it, or the base may have got stricter rules.
            self._judge(now, method)
        if is_green and method and not terms.has_queue and (merged := self._merge_now(pull, method, terms)):
            return self._record(pull, merged)
        return self._hand_over(pull, method, terms)

    def _choose_method(self, terms: Terms) -> str | None:
        if self.method and self.method not in terms.methods:
            allowed = f"allows only {some(terms.methods)}" if terms.methods else "leaves the method to its merge queue"
            again = self.refusals.spell("--auto" if self.auto else "")
            raise UsageError("USAGE", f"{self.base.name} on {self.forge.api.host} {allowed}.", remediation=again)
        return self.method or next(iter(terms.methods), None)

    def _judge(self, pull: PullRequest, method: str | None) -> str:
        """Holds the head to all that `verify` asks, as the forge may not require that job. Returns the base's tip."""
        repo = self.project.repo
        self.project.listener.progress(f"Verifying {pull.head[:12]}")
        upstream = remotes.fetch(repo, self.base)
        if upstream is None:
            raise self.refusals.build(pull, f"{self.base.remote} has no branch {self.base.name}", self.refusals.finish)
        remotes.fetch_commit(repo, self.base.remote, pull.head)
        findings = verification.verify(self.project, f"{upstream}..{pull.head}", run=False).findings
        if findings:
            error = error_for(findings)
            error = error.replace(message=f"Pull request {pull.number} was not merged. {error.message}")
            raise self.handovers.take_back_for(pull, error)
        if conflicts := cherry_pick.merge_commits(repo, upstream, pull.head, drivers=False).conflicts:
            raise self.refusals.build(
                pull,
                f"it conflicts with {self.base.name} in {some(conflicts)}",
                self.refusals.advise(pull, self.refusals.finish),
            )
        rules = rules_for((self.project.config_at(upstream) or self.config).commit)
        is_title_judged = method == "squash" and rules != NO_RULES
        if is_title_judged and (
            faults := judge_title(pull.title, commits_of(self.project, upstream, pull.head), rules)
        ):
            advice = self.refusals.advise(pull, f"{self.refusals.finish} --title TITLE")
            refusal = self.refusals.build(pull, "its title would be the squash's first line", advice)
            raise refusal.replace(code="MESSAGE_REFUSED", details=[str(fault) for fault in faults])
        return upstream

    def _merge_now(self, pull: PullRequest, method: str, terms: Terms) -> PullRequest | None:
        """Returns the merged request, or None if the forge's rules hold it back and `auto` lets it wait for them."""
        if terms.obstacle:
            if self.auto:
                return None
            raise self.refusals.build(pull, terms.obstacle, self.refusals.spell("--auto"))
        failure = self._send_merge(pull, method)
        # Only the request's state tells what happened: an answer can be lost, and someone else can be quicker.
        now = self.forge.pull_request(pull.number)
        if now.state == "merged":
            return now
        self.refusals.raise_if_changed(pull, now)
        if not isinstance(failure, Rejected):
            raise failure or self.refusals.build_for_timeout(pull, "The forge has yet to report the merge.")
        if self.auto:
            return None
        raise self.refusals.build(pull, failure.message.rstrip("."), f"See what it needs at {pull.url}")

    def _send_merge(self, pull: PullRequest, method: str) -> GitextError | None:
        """Asks for the merge, and returns the error if there is one."""
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                self.handovers.merger.merge(pull, method)
            except Unreachable as error:
                return error
            except Rejected as rejection:
                if not (attempts_left and _BASE_MOVED.search(rejection.message) and self.poller.pause()):
                    return rejection
            else:
                break
        return None

    def _hand_over(self, pull: PullRequest, method: str | None, terms: Terms) -> MergeOutcome:
        """Leaves the request to the forge. Without `auto` that is its queue, through which it is followed."""
        try:
            self.handovers.hand_over(pull, method, terms)
        except Rejected as rejection:
            raise self.refusals.build(
                pull, rejection.message.rstrip("."), f"See what it needs at {pull.url}"
            ) from rejection
        while True:
            now, standing = self.poller.patiently(lambda: self.handovers.follow(self.forge.pull_request(pull.number)))
            if now.state == "merged":
                return self._record(pull, now)
            if standing is None:
                self.refusals.raise_if_changed(pull, now)
                raise self.refusals.build(now, "another command took it back from the forge", self.refusals.spell(""))
            self.handovers.refuse_if_dropped(now, standing, self.chosen.argument)
            if self.auto:
                return MergeOutcome(branch=self.branch, pull_request=now, auto_merge=standing)
            self.waits.pause(pull, "It is with the merge queue.")

    def _record(self, checked: PullRequest, merged: PullRequest) -> MergeOutcome:
        """Records what the forge says that it merged, which someone else may have made another head."""
        self.handovers.forget(merged)
        head = self.follower.head
        if upstream := remotes.fetch(self.project.repo, self.base):
            merged_pull_requests.note_merge(self.project, merged, head.branch, upstream, dry_run=False)
        if head.fork is None:
            retarget_children(self.project, self.forge, head.branch, merged.base, everyones=False)
        remote_branches.share_records(self.project, self.base.remote)
        if merged.head != checked.head:
            raise self.refusals.build_for_other_head(merged, checked.head)
        return MergeOutcome(branch=self.branch, pull_request=merged)
