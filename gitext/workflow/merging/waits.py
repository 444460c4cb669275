"""Waits for what must come before a merge: the pushed head, CI, the checks' jobs and the forge's terms."""

from __future__ import annotations

import time

from gitext.errors import NoAnswer
from gitext.forge.chosen_request import ChosenRequest
from gitext.forge.ci import check_jobs, wait
from gitext.forge.ci.pull_request_status import Follower
from gitext.forge.ci.recorded_status import CiStatus
from gitext.forge.forks import find_source
from gitext.forge.merging.base import Terms
from gitext.forge.model import Job, PullRequest, for_branch
from gitext.git import remotes
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import some
from gitext.workflow.merging.refusals import MergeRefusals

# How long a forge gets to take in a push, or to look for conflicts.
_SETTLING_SECONDS = 60


class MergeWaits:
    """The waits of one merge, which share its time limit. With `auto`, they end where the forge can take them over."""

    def __init__(
        self, project: Project, config: Config, follower: Follower, refusals: MergeRefusals, *, auto: bool
    ) -> None:
        self.project, self.config, self.follower = project, config, follower
        self.refusals, self.auto = refusals, auto
        self.forge, self.poller, self.handovers = follower.forge, follower.poller, follower.handovers

    def find_checked_head(self, chosen: ChosenRequest) -> PullRequest:
        """Finds the pull request, and refuses it unless it ends where the local branch does, if there is one."""
        pull = self.follower.find_pull_request()
        if chosen.tip in (None, pull.head) or pull.state == "closed":
            return pull
        if chosen.numbered:
            raise self.refusals.build_for_other_head(pull, chosen.tip or "")
        copy = find_source(self.project, chosen.branch).copy
        if pull.state == "open" and remotes.resolve_on_remote(self.project.repo, copy.remote, copy.ref) == chosen.tip:
            # A forge takes in a push after it has answered it.
            while pull.head != chosen.tip and self.poller.waited < _SETTLING_SECONDS and self.poller.pause():
                pull = self.forge.pull_request(pull.number)
        if pull.head != chosen.tip:
            raise self.refusals.build_for_other_head(pull, chosen.tip or "")
        return pull

    def await_ci(self, pull: PullRequest, terms: Terms) -> tuple[bool, bool]:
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
                    raise self.refusals.build_for_no_waiting(pull)
            if not wait.may_change(watch, status):
                raise self.handovers.take_back_for(pull, self.refusals.build_for_ci(pull, status))
            self.pause(pull, wait.describe_wait(watch, status))
            has_waited = True
            now = self.poller.patiently(lambda: self._look_at(pull))
            if now.state == "merged":
                break
            self.refusals.raise_if_changed(pull, now)
        return True, has_waited

    def await_check_jobs(self, pull: PullRequest, checks: list[str]) -> bool:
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
                    raise self.refusals.build_for_unguarded_jobs(pull, unguarded)
                return False
            self.pause(pull, f"Waiting for CI to run {some(checks)}.")
            now = self.poller.patiently(lambda: self._look_at(pull))
            if now.state == "merged":
                return True
            self.refusals.raise_if_changed(pull, now)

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
            raise self.handovers.take_back_for(pull, self.refusals.build_for_ci(pull, status))
        return decided is not None

    def _look_at(self, pull: PullRequest) -> PullRequest:
        return self.poller.shared(f"state of {pull.url}", lambda: self.forge.pull_request(pull.number))

    def await_terms(self, pull: PullRequest, is_green: bool) -> Terms:
        """Reads the forge's terms once it has looked for conflicts."""
        deadline = time.time() + _SETTLING_SECONDS
        while (terms := self.handovers.merger.read_terms(pull)).is_checking and self._look_at(pull).state == "open":
            if time.time() > deadline:
                raise self.refusals.build(
                    pull,
                    "the forge has not found it free of conflicts",
                    self.refusals.advise(pull, self.refusals.finish),
                )
            self.pause(pull, "The forge is looking for conflicts.")
        if not (is_green or terms.waits_for_ci):
            raise self.refusals.build_for_no_waiting(pull)
        return terms

    def pause(self, pull: PullRequest, state: str) -> None:
        self.project.listener.progress(state)
        if not self.poller.pause():
            raise self.refusals.build_for_timeout(pull, state)
