"""Hands pull requests to the forge's auto-merge, and remembers which head this clone meant.

GitHub and Gitea keep auto-merge on through a later push, and would merge a head that nobody has judged. So a
handover is taken back as soon as gitext pushes or sees another head.
"""

from __future__ import annotations

import hashlib
from contextlib import AbstractContextManager

from gitext import files
from gitext.errors import GitextError, Refusal
from gitext.forge.api import Rejected
from gitext.forge.base import Forge
from gitext.forge.forks import find_source
from gitext.forge.github import GitHub
from gitext.forge.gitlab import GitLab
from gitext.forge.merging.base import AutoMerge, Merger, Terms
from gitext.forge.merging.gitea import GiteaMerger
from gitext.forge.merging.github import GitHubMerger
from gitext.forge.merging.gitlab import GitLabMerger
from gitext.forge.model import PullRequest
from gitext.forge.programs import Unreachable
from gitext.forge.remote_forge import open_forge
from gitext.project.project import Project
from gitext.text import excerpt

_FOLDER = "handovers"


class Handovers:
    """The pull requests that this clone has left to one forge."""

    def __init__(self, project: Project, forge: Forge) -> None:
        self._project = project
        self._forge = forge
        self.merger = _open_merger(project, forge)

    def find_head(self, pull: PullRequest) -> str | None:
        """Returns the head that was handed over, if one was."""
        return files.read_line(self._locate_note(pull)) or None

    def hand_over(self, pull: PullRequest, method: str | None, terms: Terms) -> None:
        """Leaves the request to the forge. An earlier handover is replaced, as it may name another method."""
        with self._take_turn(pull):
            self._replace_handover(pull, method, terms)

    def _replace_handover(self, pull: PullRequest, method: str | None, terms: Terms) -> None:
        state = self.merger.read_auto_merge(pull).state
        if state == "waiting":
            self.merger.take_back(pull)
        # The note comes first, because the request may arrive although its answer does not.
        files.write_atomically(self._locate_note(pull), pull.head.encode())
        try:
            if state != "queued":
                self.merger.hand_over(pull, method, terms)
        except Rejected:
            self.forget(pull)
            raise
        except Unreachable:
            if self.follow(pull)[0].state != "merged" and self.merger.read_auto_merge(pull).state == "off":
                raise

    def follow(self, pull: PullRequest) -> tuple[PullRequest, AutoMerge | None]:
        """Returns the request as it is now and, if it was handed over and is still open, where it stands."""
        if pull.state == "merged":
            self.forget(pull)
        if pull.state != "open" or not self.find_head(pull):
            return pull, None
        standing = self.merger.read_auto_merge(pull)
        if standing.state == "off":
            # A request also leaves the queue by being merged.
            pull = self._forge.pull_request(pull.number)
        return pull, standing if pull.state == "open" else None

    def take_back(self, pull: PullRequest) -> bool:
        """Takes the request back if this clone handed it over, and says whether the forge still had it."""
        _, standing = self.follow(pull)
        is_with_forge = bool(standing and standing.state != "off")
        if is_with_forge:
            self.merger.take_back(pull)
        self.forget(pull)
        return is_with_forge

    def refuse_if_dropped(self, pull: PullRequest, standing: AutoMerge, argument: str) -> None:
        """Raises if the head that was handed over will not be merged. That is said once.

        `argument` names the request to `pr merge`.
        """
        if not self._explain_drop(pull, standing):
            return
        with self._take_turn(pull):
            # Another command may have been in the middle of handing it over.
            reason = self._explain_drop(*self.follow(self._forge.pull_request(pull.number)))
            if not reason:
                return
            self.take_back(pull)
        raise Refusal(
            "MERGE_DROPPED",
            f"Pull request {pull.number} is no longer set to be merged: {excerpt(reason, 300)}",
            details=[pull.url],
            fields={"number": pull.number, "url": pull.url, "reason": reason},
            remediation=f"Once that is seen to, run: git repo pr merge --auto {argument}",
        )

    def _explain_drop(self, pull: PullRequest, standing: AutoMerge | None) -> str | None:
        head = self.find_head(pull)
        if not (head and standing):
            return None
        if head != pull.head:
            return f"its head moved from {head[:12]} to {pull.head[:12]}"
        return (standing.reason or "the forge gives no reason") if standing.state == "off" else None

    def take_back_for(self, pull: PullRequest, error: GitextError) -> GitextError:
        """Takes back a request that has proved unfit, which the forge may not know, and adds that to the error."""
        return error.with_details("It is no longer set to be merged.") if self.take_back(pull) else error

    def take_back_for_push(self, pull: PullRequest) -> None:
        if self.take_back(pull):
            self._project.listener.warn(
                f"The auto-merge of pull request {pull.number} was for its former head, so it was taken back."
            )

    def _take_turn(self, pull: PullRequest) -> AbstractContextManager[object]:
        return self._project.lock(f"handover-{pull.number % 16}").to_spare_work()

    def forget(self, pull: PullRequest) -> None:
        files.remove(self._locate_note(pull))

    def _locate_note(self, pull: PullRequest) -> str:
        return self._project.state(_FOLDER, hashlib.sha256(pull.url.encode()).hexdigest()[:20])


def take_back_before_push(project: Project, branch: str, there: str | None) -> None:
    """Takes back the branch's request if its pushed tip, `there`, was handed over. Otherwise the forge is not asked."""
    notes = (project.state(_FOLDER, name) for name in files.names_in(project.state(_FOLDER)))
    is_handed_over = there and any(files.read_line(note) == there for note in notes)
    forge = open_forge(project, project.gate_config()) if is_handed_over else None
    if forge and (pull := forge.find_pull_request(find_source(project, branch).head, there)):
        Handovers(project, forge).take_back_for_push(pull)


def _open_merger(project: Project, forge: Forge) -> Merger:
    if isinstance(forge, GitHub):
        return GitHubMerger(forge.api, project.cache)
    return GitLabMerger(forge.api) if isinstance(forge, GitLab) else GiteaMerger(forge.api)
