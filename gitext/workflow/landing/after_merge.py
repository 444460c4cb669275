"""Ends a `finish` whose pull request the forge has merged: catches up, and deletes what is no longer needed."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.forge.base import Forge
from gitext.forge.model import PullRequest
from gitext.git.remotes import RemoteBranch
from gitext.project.project import Project
from gitext.text import counted
from gitext.workflow.landing import (
    catch_up,
    cleanup,
    remote_branches,
    reports,
)
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.proposal_records import move_branch
from gitext.workflow.landing.replay import Replayed
from gitext.workflow.landing.request import AdmittedRequest, Declined, Landed, LandingRequest
from gitext.workflow.landing.setup_notice import word_setup_notice
from gitext.workflow.worktrees.retargeting import retarget_children


class AfterMerge:
    """Clears up after one branch, whose request was for `base` and came from `copy`."""

    def __init__(
        self, project: Project, request: LandingRequest, forge: Forge, base: RemoteBranch, copy: RemoteBranch
    ) -> None:
        self.project, self.request, self.forge = project, request, forge
        self.base, self.copy = base, copy

    def clean_up(self, admitted: AdmittedRequest, merged: PullRequest | None) -> Finished:
        """Catches up with the upstream, and removes the worktree and the remote branch, whose work is all merged."""
        outcome = reports.report_nothing_new(self.project, admitted, admitted.default_tip)
        if isinstance(outcome, Declined):
            raise outcome.to_error()
        outcome = outcome.replace(notices=(*outcome.notices, *self._catch_up(admitted.default_tip)))
        if self.request.label and not self.request.label.has_taken(self.request.branch):
            self._delete_copy([self.request.tip, *([merged.head] if merged else [])])
        else:
            retarget_children(self.project, self.forge, self.request.branch, self.base.name, everyones=False)
        remote_branches.share_records(self.project, self.base.remote)
        return cleanup.clean_up(self.project, self.request, outcome).replace(pull_request=merged)

    def keep_later_commits(self, replayed: Replayed, landed: Landed, merged: PullRequest, upstream: str) -> Finished:
        """Rebases the commits that were made after the merge, and keeps the worktree for them."""
        landed = landed.replace(notices=(*landed.notices, *self._catch_up(upstream)))
        self._delete_copy([self.request.tip, merged.head])
        move_branch(self.project, self.request, self.base, replayed, landed, [])
        reason = f"it has {counted(replayed.commits, 'commit')} that the merge left out, which the next finish proposes"
        finished = cleanup.describe_finish(self.project, self.request, landed)
        return finished.replace(pull_request=merged, kept_because=reason)

    def _catch_up(self, upstream: str) -> tuple[str, ...]:
        """Takes the upstream into the default branch, and returns the notice if that calls for setup."""
        before = self.project.default_tip()
        catch_up.catch_up(self.project, upstream)
        return word_setup_notice(self.project, before, self.project.default_tip())

    def _delete_copy(self, landed: Sequence[str]) -> None:
        """Deletes the remote branch, once no request targets it any more."""
        project, branch = self.project, self.request.branch
        if not project.repo.resolve(self.copy.tracking_ref):
            return
        if retarget_children(project, self.forge, branch, self.base.name, everyones=True):
            remote_branches.delete_if_landed(project, self.copy, landed)
        else:
            project.listener.warn(f"{branch} stays on {self.copy.remote}, as deleting it would close them.")
