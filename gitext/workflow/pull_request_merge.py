"""Runs `pr merge`: holds a pull request's head to CI and to `verify`, then has the forge merge that very head."""

from __future__ import annotations

import re
import time

from gitext.errors import GitextError, NoAnswer, Refusal, UsageError
from gitext.forge.api import Rejected
from gitext.forge.chosen_request import ChosenRequest
from gitext.forge.ci import check_jobs, pull_request_status, wait
from gitext.forge.ci.recorded_status import CiStatus
from gitext.forge.forks import find_source
from gitext.forge.merging.base import AutoMerge, Terms
from gitext.forge.model import Job, PullRequest, for_branch
from gitext.forge.programs import Unreachable
from gitext.gates.messages.forge_squash import judge_title
from gitext.gates.messages.presets import NO_RULES, rules_for
from gitext.gates.verify import verification
from gitext.gates.verify.span import commits_of, error_for
from gitext.git import cherry_pick, remotes
from gitext.project import targets
from gitext.project.project import Project
from gitext.text import shell_word, some
from gitext.value import Value
from gitext.workflow.landing import remote_branches, request_checks
from gitext.workflow.worktrees import merged_pull_requests
from gitext.workflow.worktrees.retargeting import retarget_children

# How long a forge gets to take in a push, or to look for conflicts.
_SETTLING_SECONDS = 60
# Gitea and GitHub say this when another request has just been merged.
_BASE_MOVED = re.compile("try again later|base branch was modified", re.IGNORECASE)
_ATTEMPTS = 4
_FINISH = "git repo worktree finish"


class MergeOutcome(Value):
    """The result of `pr merge`: the request is merged, or it is open and `auto_merge` says where it waits."""

    branch: str
    pull_request: PullRequest
    auto_merge: AutoMerge | None = None


def merge(
    project: Project, chosen: ChosenRequest, *, auto: bool, method: str | None = None, timeout: float | None = None
) -> MergeOutcome:
    """Merges the pull request. With `auto`, the forge does the waiting."""
    if chosen.numbered:
        project = project.from_home()
    view = targets.view_for_branch(project, chosen.branch)
    if chosen.numbered and chosen.tip is None:
        view = targets.find_view_of_target(project, chosen.numbered.base) or project
    return _Merge(view, chosen, auto, method, timeout).run()


class _Merge:
    """One `pr merge`."""

    def __init__(
        self, project: Project, chosen: ChosenRequest, auto: bool, method: str | None, timeout: float | None
    ) -> None:
        self.project, self.chosen, self.auto, self.method = project, chosen, auto, method
        self.branch, self.tip = chosen.branch, chosen.tip
        self.config = project.gate_config()
        seconds = self.config.forge.timeout if timeout is None else timeout
        self.follower = pull_request_status.Follower(project, chosen, seconds)
        self.forge, self.poller, self.handovers = self.follower.forge, self.follower.poller, self.follower.handovers
        base = targets.find_upstream(project)
        assert base, "A forge is found through the upstream."
        self.base = base

    def run(self) -> MergeOutcome:
        self.project.listener.progress(f"Looking for the pull request of {self.branch}")
        pull = self._find_checked_head()
        if pull.state == "merged":
            return self._record(pull, pull)
        self._refuse_changed(pull, pull)
        terms = self.handovers.merger.read_terms(pull)
        upstream = self._judge(pull, self._choose_method(terms))
        config = self.project.config_at(upstream) or self.config
        checks = request_checks.list_required(self.project, pull, upstream, config)
        is_green, has_waited = self._await_ci(pull, terms)
        if checks:
            is_green = self._await_check_jobs(pull, checks) and is_green

        terms = self._await_terms(pull, is_green)
        method = self._choose_method(terms)
        now = self.forge.pull_request(pull.number)
        if now.state == "merged":
            return self._record(pull, now)
        self._refuse_changed(pull, now)
        if has_waited or checks:
            # Meanwhile a reviewer may have rejected it, or the base may have got stricter rules.
            self._judge(now, method)
        if is_green and method and not terms.has_queue and (merged := self._merge_now(pull, method, terms)):
            return self._record(pull, merged)
        return self._hand_over(pull, method, terms)

    def _find_checked_head(self) -> PullRequest:
        """Finds the pull request, and refuses it unless it ends where the local branch does, if there is one."""
        pull = self.follower.find_pull_request()
        if self.tip in (None, pull.head) or pull.state == "closed":
            return pull
        if self.chosen.numbered:
            raise self._build_moved_error(pull, self.tip or "")
        copy = find_source(self.project, self.branch).copy
        if pull.state == "open" and remotes.resolve_on_remote(self.project.repo, copy.remote, copy.ref) == self.tip:
            # A forge takes in a push after it has answered it.
            while pull.head != self.tip and self.poller.waited < _SETTLING_SECONDS and self.poller.pause():
                pull = self.forge.pull_request(pull.number)
        if pull.head != self.tip:
            raise self._build_moved_error(pull, self.tip or "")
        return pull

    def _refuse_changed(self, checked: PullRequest, now: PullRequest) -> None:
        """Refuses a request that is not, or is no longer, the checked head on its way to the branch's target."""
        if now.state == "closed":
            raise pull_request_status.build_closed_error(now)
        if now.head != checked.head:
            raise self._build_moved_error(now, checked.head)
        if now.draft:
            raise self._refuse(now, "it is a draft", f"Mark it as ready at {now.url}")
        if now.base != self.base.name:
            advice = self._advise(now, f"If it is stacked, merge its parent first. Then, in its worktree: {_FINISH}")
            raise self._refuse(now, f"it is for {now.base}, not for {self.base.name}", advice)

    def _choose_method(self, terms: Terms) -> str | None:
        if self.method and self.method not in terms.methods:
            allowed = f"allows only {some(terms.methods)}" if terms.methods else "leaves the method to its merge queue"
            again = self._spell("--auto" if self.auto else "")
            raise UsageError("USAGE", f"{self.base.name} on {self.forge.api.host} {allowed}.", remediation=again)
        return self.method or next(iter(terms.methods), None)

    def _judge(self, pull: PullRequest, method: str | None) -> str:
        """Holds the head to all that `verify` asks, as the forge may not require that job. Returns the base's tip."""
        repo = self.project.repo
        self.project.listener.progress(f"Verifying {pull.head[:12]}")
        upstream = remotes.fetch(repo, self.base)
        if upstream is None:
            raise self._refuse(pull, f"{self.base.remote} has no branch {self.base.name}", _FINISH)
        remotes.fetch_commit(repo, self.base.remote, pull.head)
        findings = verification.verify(self.project, f"{upstream}..{pull.head}", run=False).findings
        if findings:
            error = error_for(findings)
            error = error.replace(message=f"Pull request {pull.number} was not merged. {error.message}")
            raise self.handovers.take_back_for(pull, error)
        if conflicts := cherry_pick.merge_commits(repo, upstream, pull.head, drivers=False).conflicts:
            raise self._refuse(
                pull, f"it conflicts with {self.base.name} in {some(conflicts)}", self._advise(pull, _FINISH)
            )
        rules = rules_for((self.project.config_at(upstream) or self.config).commit)
        is_title_judged = method == "squash" and rules != NO_RULES
        if is_title_judged and (
            faults := judge_title(pull.title, commits_of(self.project, upstream, pull.head), rules)
        ):
            advice = self._advise(pull, f"{_FINISH} --title TITLE")
            refusal = self._refuse(pull, "its title would be the squash's first line", advice)
            raise refusal.replace(code="MESSAGE_REFUSED", details=[str(fault) for fault in faults])
        return upstream

    def _await_ci(self, pull: PullRequest, terms: Terms) -> tuple[bool, bool]:
        """Returns whether CI is green, and whether that took a wait. Only `auto` returns while it is not."""
        watch, has_waited = self.follower.watch, False
        while self.config.forge.ci != "off":
            # A later commit that has passed says nothing about this one.
            status = self.poller.patiently(lambda: watch.own(pull.head))
            if status.state == "success":
                break
            if self.auto and status.state in ("none", "pending"):
                if terms.waits_for_ci or (has_waited and self.handovers.merger.read_terms(pull).waits_for_ci):
                    return False, has_waited
                if status.state == "pending":
                    raise self._build_no_waiting_error(pull)
            if not wait.may_change(watch, status):
                raise self.handovers.take_back_for(pull, self._build_ci_error(pull, status))
            self._pause(pull, wait.summary(status))
            has_waited = True
            now = self.poller.patiently(lambda: self._look_at(pull))
            if now.state == "merged":
                break
            self._refuse_changed(pull, now)
        return True, has_waited

    def _await_check_jobs(self, pull: PullRequest, checks: list[str]) -> bool:
        """Returns whether the checks' jobs have passed. Only `auto` returns sooner, if the forge will wait for them."""
        last_busy = self.poller.waited
        while True:
            jobs = self.poller.patiently(lambda: self._read_jobs(pull))
            if any(job.state == "pending" for job in jobs):
                last_busy = self.poller.waited
            may_start = self.poller.waited - last_busy < self.config.forge.start_timeout
            if self._judge_check_jobs(pull, checks, jobs, may_start):
                return True
            if self.auto and check_jobs.have_started(checks, jobs):
                required = self.handovers.merger.read_terms(pull).required_jobs
                if unguarded := check_jobs.list_unguarded(checks, jobs, required):
                    cause = f"the forge would not wait for {some(unguarded)}, which {self.base.name} does not require"
                    raise self._refuse(pull, cause, self._spell(f"--method {self.method}" if self.method else ""))
                return False
            self._pause(pull, f"Waiting for CI to run {some(checks)}.")
            now = self.poller.patiently(lambda: self._look_at(pull))
            if now.state == "merged":
                return True
            self._refuse_changed(pull, now)

    def _read_jobs(self, pull: PullRequest) -> list[Job]:
        """Asks only the forge. A CI record would not do, as anyone who can push can write one."""
        listed = self.poller.shared(f"all jobs {pull.head}", lambda: self.forge.jobs(pull.head))
        return for_branch(listed, self.follower.watch.branch)

    def _judge_check_jobs(self, pull: PullRequest, checks: list[str], jobs: list[Job], may_start: bool) -> bool:
        """Says whether all have passed, and raises if one never will."""
        try:
            decided = check_jobs.judge_jobs(checks, jobs, may_start=may_start, events=check_jobs.REQUEST_EVENTS)
        except NoAnswer as error:
            refusal = error.replace(message=f"Pull request {pull.number} was not merged. {error.message}")
            raise self.handovers.take_back_for(pull, refusal) from error
        if failed := tuple(job for job in (decided or {}).values() if job.state == "failure"):
            status = CiStatus(commit=pull.head, state="failure", jobs=failed)
            raise self.handovers.take_back_for(pull, self._build_ci_error(pull, status))
        return decided is not None

    def _look_at(self, pull: PullRequest) -> PullRequest:
        return self.poller.shared(f"state of {pull.url}", lambda: self.forge.pull_request(pull.number))

    def _await_terms(self, pull: PullRequest, is_green: bool) -> Terms:
        """Reads the forge's terms once it has looked for conflicts."""
        deadline = time.time() + _SETTLING_SECONDS
        while (terms := self.handovers.merger.read_terms(pull)).is_checking and self._look_at(pull).state == "open":
            if time.time() > deadline:
                raise self._refuse(pull, "the forge has not found it free of conflicts", self._advise(pull, _FINISH))
            self._pause(pull, "The forge is looking for conflicts.")
        if not (is_green or terms.waits_for_ci):
            raise self._build_no_waiting_error(pull)
        return terms

    def _merge_now(self, pull: PullRequest, method: str, terms: Terms) -> PullRequest | None:
        """Returns the merged request, or None if the forge's rules hold it back and `auto` lets it wait for them."""
        if terms.obstacle:
            if self.auto:
                return None
            raise self._refuse(pull, terms.obstacle, self._spell("--auto"))
        failure = self._send_merge(pull, method)
        # Only the request's state tells what happened: an answer can be lost, and someone else can be quicker.
        now = self.forge.pull_request(pull.number)
        if now.state == "merged":
            return now
        self._refuse_changed(pull, now)
        if not isinstance(failure, Rejected):
            raise failure or self._build_timeout_error(pull, "The forge has yet to report the merge.")
        if self.auto:
            return None
        raise self._refuse(pull, failure.message.rstrip("."), f"See what it needs at {pull.url}")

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
            raise self._refuse(pull, rejection.message.rstrip("."), f"See what it needs at {pull.url}") from rejection
        while True:
            now, standing = self.poller.patiently(lambda: self.handovers.follow(self.forge.pull_request(pull.number)))
            if now.state == "merged":
                return self._record(pull, now)
            if standing is None:
                self._refuse_changed(pull, now)
                raise self._refuse(now, "another command took it back from the forge", self._spell(""))
            self.handovers.refuse_if_dropped(now, standing, self.chosen.argument)
            if self.auto:
                return MergeOutcome(branch=self.branch, pull_request=now, auto_merge=standing)
            self._pause(pull, "It is with the merge queue.")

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
            raise self._build_moved_error(merged, checked.head)
        return MergeOutcome(branch=self.branch, pull_request=merged)

    def _pause(self, pull: PullRequest, state: str) -> None:
        self.project.listener.progress(state)
        if not self.poller.pause():
            raise self._build_timeout_error(pull, state)

    def _spell(self, option: str) -> str:
        return " ".join(filter(None, ["git repo pr merge", option, self.chosen.argument]))

    def _advise(self, pull: PullRequest, for_author: str) -> str:
        """Returns the advice for the request's author, unless it was chosen by number and so may be anyone's."""
        return f"Mend that at {pull.url}, or ask its author to." if self.chosen.numbered else for_author

    def _advise_on_other_head(self, pull: PullRequest) -> str:
        if review := self.chosen.review:
            # Only an untrusted worktree is moved to a new head.
            name = review.name if review.untrusted else f"{review.name}-2"
            return f"git repo worktree add {shell_word(name)} --pr {pull.number}"
        return f"In its worktree, run: {_FINISH}" if self.tip else f"git repo pr status {self.chosen.argument}"

    def _refuse(self, pull: PullRequest, cause: str, remediation: str) -> Refusal:
        message = f"Pull request {pull.number} was not merged: {cause}."
        fields = {"number": pull.number, "url": pull.url}
        return Refusal("MERGE_REFUSED", message, remediation=remediation, fields=fields)

    def _build_no_waiting_error(self, pull: PullRequest) -> Refusal:
        cause = f"CI has not finished, and the forge would not wait for it, as {self.base.name} requires no job there"
        return self._refuse(pull, cause, self._spell(f"--method {self.method}" if self.method else ""))

    def _build_ci_error(self, pull: PullRequest, status: CiStatus) -> GitextError:
        error = wait.status_error(self.project, self.follower.watch.forge, status)
        advice = {
            "failure": self._advise(pull, f"Commit a fix, then run: {_FINISH}"),
            "none": 'Run it again once CI has started. For a project without CI, set ci = "off" under [forge].',
        }
        message = f"Pull request {pull.number} was not merged. {error.message}"
        return error.replace(message=message, remediation=advice.get(status.state))

    def _build_moved_error(self, pull: PullRequest, expected: str) -> Refusal:
        outcome = "was merged" if pull.state == "merged" else "was not merged: it ends"
        return Refusal(
            "PULL_REQUEST_MOVED",
            f"Pull request {pull.number} {outcome} at {pull.head[:12]}, not at {expected[:12]}.",
            remediation=self._advise_on_other_head(pull),
            fields={"number": pull.number, "url": pull.url, "head": pull.head, "expected": expected},
        )

    def _build_timeout_error(self, pull: PullRequest, state: str) -> NoAnswer:
        return pull_request_status.build_timeout_error(pull, self.poller.waited).with_details(state)
