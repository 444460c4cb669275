"""Runs `finish` under the pull-request workflow: proposes the branch, and cleans up once the forge has merged it."""

from __future__ import annotations

from functools import partial

from gitext.checks.triggers import events
from gitext.errors import EnvironmentFailure, Refusal
from gitext.forge.ci import state_records
from gitext.forge.forks import find_source
from gitext.forge.merging.handovers import Handovers
from gitext.forge.model import PullRequest
from gitext.forge.remote_forge import open_forge
from gitext.git import history, remotes
from gitext.plans.merge import record_sync
from gitext.project import targets
from gitext.project.project import Project
from gitext.project.records.kinds import LandingRecord
from gitext.text import shell_word
from gitext.workflow.conflicts.regenerate import regenerate
from gitext.workflow.landing import (
    cleanup,
    holding,
    plan_gate,
    preflight,
    regenerated_files,
    remote_branches,
    reports,
    request_text,
    reviews,
    squash,
    stacked_requests,
)
from gitext.workflow.landing.admission import admit
from gitext.workflow.landing.after_merge import AfterMerge
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.closed_requests import refuse_if_closed
from gitext.workflow.landing.proposal_records import check_and_record, find_own_proposals
from gitext.workflow.landing.replay import Replayed, replay
from gitext.workflow.landing.request import AdmittedRequest, LandingRequest
from gitext.workflow.landing.request_text import Draft, Wording
from gitext.workflow.landing.stacked_requests import Footing
from gitext.workflow.worktrees import merged_pull_requests


def finish(project: Project, request: LandingRequest, *, draft: bool, wording: Wording, dry_run: bool) -> Finished:
    """Opens or updates the branch's pull request, or cleans up if that has been merged."""
    return _Proposal(project, request, dry_run).finish(draft, wording)


class _Proposal:
    """One `finish` of a branch that lands through a pull request."""

    def __init__(self, project: Project, request: LandingRequest, dry_run: bool) -> None:
        self.project = project
        self.request = request
        self.dry_run = dry_run
        base = targets.find_upstream(project)
        config = preflight.read_workflow_config(project, request)
        forge = open_forge(project, config)
        if base is None or forge is None:
            raise EnvironmentFailure(
                "NO_FORGE",
                "The pull-request workflow needs a remote on GitHub, GitLab, Gitea or Forgejo.",
                remediation="Add that remote or, for a host of your own, set kind under [forge] in .repo/config.toml",
            )
        self.base, self.forge = base, forge
        source = find_source(project, request.branch, config)
        if source.passed_over:
            project.listener.warn(f"{source.passed_over} is not on {forge.api.host}, so {base.remote} gets the branch.")
        self.copy, self.head = source.copy, source.head

    def finish(self, draft: bool, wording: Wording) -> Finished:
        project, request = self.project, self.request
        project.listener.progress(f"Looking for the pull request of {request.branch}")
        # In this order, a merge that the forge reports is in what gets fetched.
        pull = self.forge.find_pull_request(self.head, request.tip)
        parent = stacked_requests.find_parent_request(project, self.forge, request.label)
        upstream = remotes.fetch(project.repo, self.base)
        if upstream is None:
            raise Refusal(
                "NO_DEFAULT_BRANCH",
                f"{self.base.remote} has no branch {self.base.name} to open a pull request against.",
                remediation=f"git push {shell_word(self.base.remote)} {shell_word(project.default_branch)}",
            )
        there = remotes.fetch(project.repo, self.copy)
        if pull:
            refuse_if_closed(project, request, pull, self.base, self.copy, dry_run=self.dry_run)
        merges = (
            merged_pull_requests.note_merge(project, pull, request.branch, upstream, dry_run=self.dry_run)
            if pull
            else ()
        )
        merged = pull if merges else None

        admitted, footing = self._admit(upstream, merges, parent)
        if pull and pull.state == "open" and pull.base not in (footing.branch, self.base.name) and not admitted.loans:
            stacked_requests.refuse_unknown_parent(project, admitted, pull, self.base.remote)
        regenerating = regenerated_files.skip if self.dry_run else partial(regenerate, project)
        replayed = replay(project, admitted, footing.tip, footing.borrowed, regenerate=regenerating)
        landed = reports.report_landed(project, admitted, replayed)
        if replayed.commits and not (merged and self._has_yet_to_take_in(merged)):
            self._hold_to_plan(admitted)
        if footing.borrowed:
            if not replayed.commits:
                raise stacked_requests.build_nothing_new_refusal(project, admitted, footing)
            landed = landed.replace(notices=(*landed.notices, f"It targets {footing.branch} until that is merged."))
        if self.dry_run:
            return cleanup.describe_finish(project, request, landed)
        stacked_requests.note_footing(project, request, footing)
        after_merge = AfterMerge(project, request, self.forge, self.base, self.copy)
        if not replayed.commits:
            return after_merge.clean_up(admitted, merged)
        if merged and self._has_yet_to_take_in(merged):
            return after_merge.keep_later_commits(replayed, landed, merged, upstream)
        ours = [request.tip, upstream, *([merged.head] if merged else []), *find_own_proposals(project, request, there)]
        remote_branches.refuse_foreign_commits(
            project, self.copy, there, [commit for commit in ours if project.repo.find(commit)]
        )
        text = request_text.write_draft(project, self.forge, replayed, request.label, wording)
        finished = check_and_record(project, request, self.base, admitted, replayed, landed)
        if pull and there != replayed.tip:
            Handovers(project, self.forge).take_back_for_push(pull)
        # The push starts CI, which judges the commits against the base that the request has by then.
        if pull and pull.state == "open":
            pull = stacked_requests.retarget(project, self.forge, request.label, self.base, pull, footing)
        else:
            pull = None
        self._push(replayed.tip, there)
        pull = request_text.refresh(project, self.forge, pull, text) if pull else self._open(footing, text, draft)
        pull = pull.replace(head=replayed.tip)
        state_records.note_pull_request(project, pull, request.branch)
        remote_branches.share_records(self.project, self.base.remote)
        if there != replayed.tip:
            events.pushed(project, self.copy.remote, request.branch, replayed.tip)
        if pull.state == "open":
            self._ask_for_review(admitted, replayed, pull)
        return finished.replace(pull_request=pull)

    def _admit(
        self, upstream: str, merges: tuple[LandingRecord, ...], parent: PullRequest | None
    ) -> tuple[AdmittedRequest, Footing]:
        """Judges the branch, and chooses what its request targets: the upstream, or a `parent` that is still open."""
        project = self.project
        if parent:
            merges += merged_pull_requests.note_merge(
                project, parent, parent.head_branch, upstream, dry_run=self.dry_run
            )
        targets_parent = stacked_requests.can_target(parent)
        admitted = admit(project, self.request, upstream, merges, targets_parent=targets_parent)
        if targets_parent and admitted.follows:
            return admitted, stacked_requests.find_footing(project, admitted, merges)
        return admitted, Footing(branch=self.base.name, tip=upstream)

    def _open(self, footing: Footing, text: Draft, draft: bool) -> PullRequest:
        title, body = text.description.title, text.description.body
        pull = self.forge.create_pull_request(self.head, footing.branch, title, body, draft=draft)
        request_text.note_created(self.project, pull, text)
        return pull

    def _hold_to_plan(self, admitted: AdmittedRequest) -> None:
        """Refuses early, before any check runs, a branch that its plan does not cover."""
        if self.request.label and self.request.label.plan and not self.dry_run:
            # CI will judge by the remote's records.
            record_sync.fetch_if_possible(self.project)
            plan_gate.renew_claim(self.project, admitted)
        plan_gate.judge(self.project, admitted)
        squash.refuse_lost_approvals(self.project, admitted)

    def _ask_for_review(self, admitted: AdmittedRequest, replayed: Replayed, pull: PullRequest) -> None:
        """Lists the pull request as waiting on a person, if `verify` would miss a verdict."""
        project = self.project
        if admitted.configs[0].verify.verdicts == "off":
            return
        proposed = admitted.replace(
            request=self.request.replace(tip=replayed.tip),
            work=admitted.work.replace(commits=tuple(history.commits(project.repo, [replayed.tip], [replayed.base]))),
            squashed=None,
        )
        review = reviews.assess(project, proposed)
        if review.unreviewed:
            holding.ask_for_reviewer(
                project, holding.hold_branch(project, proposed, review, None, pull_request=pull.url)
            )

    def _push(self, tip: str, there: str | None) -> None:
        """Pushes the branch over the remote's `there`."""
        if there != tip:
            if self.head.fork:
                # A push to the fork starts the project's CI too, which reads the records.
                remote_branches.share_records(self.project, self.base.remote)
            remote_branches.push_commit(self.project, self.copy, tip, there, rewriting=True)
        remote_branches.set_upstream(self.project, self.request.branch, self.copy)

    def _has_yet_to_take_in(self, merged: PullRequest) -> bool:
        """Says whether the branch lacks the merge of its pull request."""
        return not history.is_ancestor(self.project.repo, merged.merge_commit or merged.head, self.request.tip)
