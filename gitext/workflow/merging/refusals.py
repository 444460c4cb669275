"""Words why a pull request was not merged, and what to do about it."""

from __future__ import annotations

from gitext.errors import GitextError, NoAnswer, Refusal
from gitext.forge.chosen_request import ChosenRequest
from gitext.forge.ci import pull_request_status, wait
from gitext.forge.ci.pull_request_status import Follower
from gitext.forge.ci.recorded_status import CiStatus
from gitext.forge.model import PullRequest
from gitext.project.project import Project
from gitext.text import shell_word, some


class MergeRefusals:
    """The refusals of one merge. `finish` is the command by which the request's author proposes the branch again."""

    def __init__(
        self, project: Project, chosen: ChosenRequest, follower: Follower, *, base: str, method: str | None, finish: str
    ) -> None:
        self.project, self.chosen, self.follower = project, chosen, follower
        self.base, self.method, self.finish = base, method, finish

    def raise_if_changed(self, checked: PullRequest, now: PullRequest) -> None:
        """Refuses a request that is not, or is no longer, the checked head on its way to the branch's target."""
        if now.state == "closed":
            raise pull_request_status.build_closed_error(now)
        if now.head != checked.head:
            raise self.build_for_other_head(now, checked.head)
        if now.draft:
            raise self.build(now, "it is a draft", f"Mark it as ready at {now.url}")
        if now.base != self.base:
            advice = self.advise(now, f"If it is stacked, merge its parent first. Then, in its worktree: {self.finish}")
            raise self.build(now, f"it is for {now.base}, not for {self.base}", advice)

    def spell(self, option: str) -> str:
        return " ".join(filter(None, ["git repo pr merge", option, self.chosen.argument]))

    def _spell_without_auto(self) -> str:
        return self.spell(f"--method {self.method}" if self.method else "")

    def advise(self, pull: PullRequest, for_author: str) -> str:
        """Returns the advice for the request's author, unless it was chosen by number and so may be anyone's."""
        return f"Mend that at {pull.url}, or ask its author to." if self.chosen.numbered else for_author

    def _advise_on_other_head(self, pull: PullRequest) -> str:
        if review := self.chosen.review:
            # Only an untrusted worktree is moved to a new head.
            name = review.name if review.untrusted else f"{review.name}-2"
            return f"git repo worktree add {shell_word(name)} --pr {pull.number}"
        return (
            f"In its worktree, run: {self.finish}" if self.chosen.tip else f"git repo pr status {self.chosen.argument}"
        )

    def build(self, pull: PullRequest, cause: str, remediation: str) -> Refusal:
        message = f"Pull request {pull.number} was not merged: {cause}."
        fields = {"number": pull.number, "url": pull.url}
        return Refusal("MERGE_REFUSED", message, remediation=remediation, fields=fields)

    def build_for_no_waiting(self, pull: PullRequest) -> Refusal:
        cause = f"CI has not finished, and the forge would not wait for it, as {self.base} requires no job there"
        return self.build(pull, cause, self._spell_without_auto())

    def build_for_unguarded_jobs(self, pull: PullRequest, jobs: list[str]) -> Refusal:
        cause = f"the forge would not wait for {some(jobs)}, which {self.base} does not require"
        return self.build(pull, cause, self._spell_without_auto())

    def build_for_ci(self, pull: PullRequest, status: CiStatus) -> GitextError:
        error = wait.status_error(self.project, self.follower.watch.forge, status)
        advice = {
            "failure": self.advise(pull, f"Commit a fix, then run: {self.finish}"),
            "none": 'Run it again once CI has started. For a project without CI, set ci = "off" under [forge].',
        }
        message = f"Pull request {pull.number} was not merged. {error.message}"
        return error.replace(message=message, remediation=advice.get(status.state))

    def build_for_other_head(self, pull: PullRequest, expected: str) -> Refusal:
        outcome = "was merged" if pull.state == "merged" else "was not merged: it ends"
        return Refusal(
            "PULL_REQUEST_MOVED",
            f"Pull request {pull.number} {outcome} at {pull.head[:12]}, not at {expected[:12]}.",
            remediation=self._advise_on_other_head(pull),
            fields={"number": pull.number, "url": pull.url, "head": pull.head, "expected": expected},
        )

    def build_for_timeout(self, pull: PullRequest, state: str) -> NoAnswer:
        return pull_request_status.build_timeout_error(pull, self.follower.poller.waited).with_details(state)
