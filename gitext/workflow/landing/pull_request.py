"""Runs `finish` under the pull-request workflow: proposes the branch, and cleans up once the forge has merged it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from gitext.checks.results import GateResult
from gitext.checks.triggers import events
from gitext.errors import EnvironmentFailure, GitextError, Refusal
from gitext.forge.ci import state_records
from gitext.forge.forks import find_source
from gitext.forge.merging.handovers import Handovers
from gitext.forge.model import PullRequest
from gitext.forge.remote_forge import open_forge
from gitext.git import history, refs, remotes
from gitext.git.refs import RefUpdate
from gitext.plans.merge import record_sync
from gitext.project import targets
from gitext.project.actors import same_actor
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.project.records.model import Record, timestamp
from gitext.text import counted, shell_word
from gitext.workflow.conflicts.regenerate import regenerate
from gitext.workflow.landing import (
    branch_move,
    catch_up,
    cleanup,
    finish_checks,
    holding,
    plan_gate,
    preflight,
    queue,
    regenerated_files,
    remote_branches,
    reports,
    request_text,
    reviews,
    squash,
    stacked_requests,
)
from gitext.workflow.landing.admission import admit
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.replay import Replayed, replay
from gitext.workflow.landing.request import AdmittedRequest, Declined, Landed, LandingRequest
from gitext.workflow.landing.request_text import Draft, Wording
from gitext.workflow.landing.setup_notice import word_setup_notice
from gitext.workflow.landing.stacked_requests import Footing
from gitext.workflow.worktrees import merged_pull_requests
from gitext.workflow.worktrees.retargeting import retarget_children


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
        if pull and pull.state == "closed" and self._has_had(pull.head) and not self._has_lost_base(pull):
            raise self._note_closed(pull)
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
        if not replayed.commits:
            return self._clean_up(admitted, merged)
        if merged and self._has_yet_to_take_in(merged):
            return self._keep_later_commits(replayed, landed, merged, upstream)
        ours = [request.tip, upstream, *([merged.head] if merged else []), *self._find_own_proposals(there)]
        remote_branches.refuse_foreign_commits(
            project, self.copy, there, [commit for commit in ours if project.repo.find(commit)]
        )
        text = request_text.write_draft(project, self.forge, replayed, request.label, wording)
        finished = self._check_and_record(admitted, replayed, landed)
        if pull and there != replayed.tip:
            Handovers(project, self.forge).take_back_for_push(pull)
        # The push starts CI, which judges the commits against the base that the request has by then.
        pull = self._retarget(pull, footing) if pull and pull.state == "open" else None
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

    def _retarget(self, pull: PullRequest, footing: Footing) -> PullRequest:
        """Points an open request at the branch that its commits go on, unless a person has chosen another."""
        if pull.base == footing.branch:
            return pull
        if pull.base == self.base.name or stacked_requests.is_in_stack(self.project, pull.base, self.request.label):
            return pull.replace(base=self.forge.retarget(pull.number, footing.branch).base)
        self.project.listener.warn(f"The pull request targets {pull.base}, but its commits go on {footing.branch}.")
        return pull

    def _has_lost_base(self, pull: PullRequest) -> bool:
        """Says whether the request targets a parent's branch that is gone. A forge closes it then, and for good."""
        if pull.base == self.base.name or not stacked_requests.is_in_stack(self.project, pull.base, self.request.label):
            return False
        return remotes.fetch_if_moved(self.project.repo, self.base.replace(name=pull.base)) is None

    def _delete_copy(self, landed: Sequence[str]) -> None:
        """Deletes the remote branch, once no request targets it any more."""
        project, branch = self.project, self.request.branch
        if not project.repo.resolve(self.copy.tracking_ref):
            return
        if retarget_children(project, self.forge, branch, self.base.name, everyones=True):
            remote_branches.delete_if_landed(project, self.copy, landed)
        else:
            project.listener.warn(f"{branch} stays on {self.copy.remote}, as deleting it would close them.")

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

    def _assign_blame(self, failed: GateResult, admitted: AdmittedRequest) -> GitextError:
        """Builds the error for failed checks, which the branch may have found on the default branch."""
        if not admitted.changes_config:
            without, _ = finish_checks.run_checks(self.project, admitted.default_tip, admitted.checked_by)
            if not without.passed:
                return finish_checks.blame_default_branch(without, admitted, self.project.default_branch)
        return finish_checks.blame_branch(failed, admitted)

    def _check_and_record(self, admitted: AdmittedRequest, replayed: Replayed, landed: Landed) -> Finished:
        """Checks the replayed branch, moves the local one there, and records the proposal."""
        project = self.project
        project.listener.progress(f"Checking {self.request.branch}")
        result, _ = finish_checks.run_checks(project, replayed.tip, admitted.checked_by)
        if not result.passed:
            raise self._assign_blame(result, admitted)
        admitted = plan_gate.judge(project, admitted)
        landing, *overrides = reports.build_records(project, admitted, replayed, replayed.tip, result)
        is_recorded = (
            replayed.tip == self.request.tip
            and self._find_own_proposals(replayed.tip)
            and self._has_same_plan_on_record(landing)
        )
        if admitted.squashed:
            cleanup.keep_whole_branch(project, self.request)
        self._move_branch(replayed, landed, [] if is_recorded else [landing.replace(proposed=True), *overrides])
        return cleanup.describe_finish(project, self.request, landed.replace(checks=reports.summarize_checks(result)))

    def _push(self, tip: str, there: str | None) -> None:
        """Pushes the branch over the remote's `there`."""
        if there != tip:
            if self.head.fork:
                # A push to the fork starts the project's CI too, which reads the records.
                remote_branches.share_records(self.project, self.base.remote)
            remote_branches.push_commit(self.project, self.copy, tip, there, rewriting=True)
        remote_branches.set_upstream(self.project, self.request.branch, self.copy)

    def _move_branch(self, replayed: Replayed, landed: Landed, records: Sequence[Record]) -> None:
        """Moves the local branch to its replayed tip, and stores the records."""
        if replayed.tip == self.request.tip:
            store.append(self.project, records)
            return
        if landed.left_out:
            cleanup.keep_whole_branch(self.project, self.request)
        move = RefUpdate(ref=refs.HEADS + self.request.branch, old=self.request.tip, new=replayed.tip)
        with queue.landing_lock(self.project):
            branch_move.complete_interrupted(self.project)
            branch_move.advance(self.project, move, f"gitext: rebase onto {self.base.name}", add=records)

    def _clean_up(self, admitted: AdmittedRequest, merged: PullRequest | None) -> Finished:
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

    def _keep_later_commits(self, replayed: Replayed, landed: Landed, merged: PullRequest, upstream: str) -> Finished:
        """Rebases the commits that were made after the merge, and keeps the worktree for them."""
        landed = landed.replace(notices=(*landed.notices, *self._catch_up(upstream)))
        self._delete_copy([self.request.tip, merged.head])
        self._move_branch(replayed, landed, [])
        reason = f"it has {counted(replayed.commits, 'commit')} that the merge left out, which the next finish proposes"
        finished = cleanup.describe_finish(self.project, self.request, landed)
        return finished.replace(pull_request=merged, kept_because=reason)

    def _catch_up(self, upstream: str) -> tuple[str, ...]:
        """Takes the upstream into the default branch, and returns the notice if that calls for setup."""
        before = self.project.default_tip()
        catch_up.catch_up(self.project, upstream)
        return word_setup_notice(self.project, before, self.project.default_tip())

    def _has_yet_to_take_in(self, merged: PullRequest) -> bool:
        """Says whether the branch lacks the merge of its pull request."""
        return not history.is_ancestor(self.project.repo, merged.merge_commit or merged.head, self.request.tip)

    def _has_had(self, commit: str) -> bool:
        """Says whether this branch has ever held the commit, or leads to it.

        A name can be used again, and then an old pull request is none of this branch's.
        """
        repo = self.project.repo
        if not remotes.fetch_commit(repo, self.base.remote, commit):
            return False
        own = history.commit_ids(repo, [self.request.tip], [self.base.tracking_ref])
        related = commit in own or (own and history.is_ancestor(repo, self.request.tip, commit))
        return bool(related) or commit in history.former_values(repo, self.copy.ref)

    def _find_own_proposals(self, commit: str | None) -> list[str]:
        """Returns the commit, once for each record that this actor proposed it from this worktree."""
        records = store.read(self.project, LandingRecord, commit) if commit else []
        created = self.request.label.created if self.request.label else 0
        mine = (
            record
            for record in records
            if record.branch == self.request.branch and same_actor(record.actor, self.request.actor)
        )
        return [record.subject for record in mine if record.proposed and record.time >= timestamp(created)]

    def _has_same_plan_on_record(self, landing: Record) -> bool:
        """Says whether the commit's last record names the same plan, scope and phase as `landing`."""
        last = store.read(self.project, LandingRecord, landing.subject)[-1]
        return all(getattr(last, name) == getattr(landing, name) for name in ("plan", "scope", "phase"))

    def _note_closed(self, pull: PullRequest) -> Refusal:
        """Records that the pull request was closed, and builds the refusal that says so."""
        if not self.dry_run:
            state_records.note_pull_request(self.project, pull, self.request.branch)
        anew = f"git branch -m {shell_word(self.request.branch)} NEW-NAME"
        return Refusal(
            "PULL_REQUEST_CLOSED",
            f"The pull request for {self.request.branch} was closed without merging: {pull.url}",
            remediation=f"Reopen it, or rename the branch and finish again: {anew}",
            fields={"number": pull.number, "url": pull.url},
        )
