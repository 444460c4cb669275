"""`finish` under the pull-request workflow: proposes the branch, and cleans up once the forge has merged it."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.checks.triggers import events
from gitext.errors import EnvironmentFailure, Refusal
from gitext.forge.ci import pull_requests
from gitext.forge.model import PullRequest
from gitext.forge.remote_forge import open_forge
from gitext.git import history, refs, remotes
from gitext.git.refs import RefUpdate
from gitext.git.remotes import RemoteBranch
from gitext.project.actors import same_actor
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.project.records.model import Record, timestamp
from gitext.project.sharing import record_sync
from gitext.text import counted, shell_word
from gitext.workflow.landing import (
    branch_move,
    catch_up,
    cleanup,
    plan_gate,
    preflight,
    queue,
    remote_branches,
    reports,
)
from gitext.workflow.landing.admission import admit
from gitext.workflow.landing.checker import Checker
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.replay import Replayed, replay
from gitext.workflow.landing.request import AdmittedRequest, Declined, Landed, LandingRequest
from gitext.workflow.worktrees import merged_work


def finish(project: Project, request: LandingRequest, *, draft: bool, dry_run: bool) -> Finished:
    return _Proposal(project, request, dry_run).finish(draft)


class _Proposal:
    def __init__(self, project: Project, request: LandingRequest, dry_run: bool) -> None:
        self.project = project
        self.request = request
        self.dry_run = dry_run
        base = remotes.upstream(project.repo, project.default_branch)
        forge = open_forge(project, preflight.read_workflow_config(project, request))
        if base is None or forge is None:
            raise EnvironmentFailure(
                "NO_FORGE",
                "The pull-request workflow needs a remote on GitHub or GitLab.",
                remediation="Add that remote or, for a host of your own, set kind under [forge] in .repo/config.toml",
            )
        self.base, self.forge = base, forge
        self.copy = RemoteBranch(remote=base.remote, name=request.branch)

    def finish(self, draft: bool) -> Finished:
        project, request = self.project, self.request
        project.listener.progress(f"Looking for the pull request of {request.branch}")
        # In this order, a merge that the forge reports is in what gets fetched.
        pull = self.forge.find_pull_request(request.branch, request.tip)
        upstream = remotes.fetch(project.repo, self.base)
        if upstream is None:
            raise Refusal(
                "NO_DEFAULT_BRANCH",
                f"{self.base.remote} has no branch {self.base.name} to open a pull request against.",
                remediation=f"git push {shell_word(self.base.remote)} {shell_word(project.default_branch)}",
            )
        there = remotes.fetch(project.repo, self.copy)
        if pull and pull.state == "closed" and self._has_had(pull.head):
            raise self._closed(pull)
        merges = merged_work.note_merge(project, pull, request.branch, upstream, dry_run=self.dry_run) if pull else ()
        merged = pull if merges else None

        admitted = admit(project, request, upstream, merges)
        replayed = replay(project, admitted, upstream)
        landed = reports.report_landed(project, admitted, replayed)
        if replayed.commits and not (merged and self._is_news(merged)):
            self._hold_to_plan(admitted)
        if self.dry_run:
            return cleanup.describe_finish(project, request, landed)
        if not replayed.commits:
            return self._clean_up(admitted, merged)
        if merged and self._is_news(merged):
            return self._keep_later_commits(replayed, landed, merged, upstream)
        ours = [request.tip, upstream, *([merged.head] if merged else []), *self._own_proposal(there)]
        remote_branches.refuse_foreign_commits(project, self.copy, there, [it for it in ours if project.repo.find(it)])
        finished = self._push(admitted, replayed, landed, there)
        if pull is None or pull.state != "open":
            title, body = self._description(replayed)
            pull = self.forge.create_pull_request(request.branch, self.base.name, title, body, draft=draft)
        pull = pull.replace(head=replayed.tip)
        pull_requests.note(project, pull, request.branch)
        remote_branches.share_records(self.project, self.base.remote)
        if there != replayed.tip:
            events.pushed(project, self.base.remote, request.branch, replayed.tip)
        return finished.replace(pull_request=pull)

    def _hold_to_plan(self, admitted: AdmittedRequest) -> None:
        if self.request.label and self.request.label.plan and not self.dry_run:
            # CI will judge by the remote's records.
            record_sync.fetch_if_possible(self.project)
            plan_gate.renew_claim(self.project, admitted)
        plan_gate.judge(self.project, admitted)

    def _push(self, admitted: AdmittedRequest, replayed: Replayed, landed: Landed, there: str | None) -> Finished:
        project = self.project
        checker = Checker(project, admitted.checked_by)
        project.listener.progress(f"Checking {self.request.branch}")
        result = checker.result(replayed.tip)
        if not result.passed:
            raise (
                checker.blame(admitted, replayed.tip)
                if checker.is_to_blame(admitted)
                else checker.base_failure(admitted)
            )
        admitted = plan_gate.judge(project, admitted)
        landing, *overrides = reports.build_records(project, admitted, replayed, replayed.tip, result)
        is_recorded = replayed.tip == self.request.tip and self._own_proposal(replayed.tip) and self._has_tie(landing)
        self._move_branch(replayed, landed, [] if is_recorded else [landing.replace(proposed=True), *overrides])
        if there != replayed.tip:
            remote_branches.push_commit(project, self.copy, replayed.tip, there, rewriting=True)
        remote_branches.set_upstream(project, self.request.branch, self.copy)
        return cleanup.describe_finish(project, self.request, landed.replace(checks=reports.summarize_checks(result)))

    def _move_branch(self, replayed: Replayed, landed: Landed, records: Sequence[Record]) -> None:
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
        outcome = reports.report_nothing_new(self.project, admitted, admitted.default_tip)
        if isinstance(outcome, Declined):
            raise outcome.error()
        catch_up.catch_up(self.project, admitted.default_tip)
        if self.request.label:
            remote_branches.delete_if_landed(
                self.project, self.copy, [self.request.tip, *([merged.head] if merged else [])]
            )
        remote_branches.share_records(self.project, self.base.remote)
        return cleanup.clean_up(self.project, self.request, outcome).replace(pull_request=merged)

    def _keep_later_commits(self, replayed: Replayed, landed: Landed, merged: PullRequest, upstream: str) -> Finished:
        catch_up.catch_up(self.project, upstream)
        remote_branches.delete_if_landed(self.project, self.copy, [self.request.tip, merged.head])
        self._move_branch(replayed, landed, [])
        reason = f"it has {counted(replayed.commits, 'commit')} that the merge left out, which the next finish proposes"
        finished = cleanup.describe_finish(self.project, self.request, landed)
        return finished.replace(pull_request=merged, kept_because=reason)

    def _is_news(self, merged: PullRequest) -> bool:
        """Whether the branch has yet to take in the merge of its pull request."""
        return not history.is_ancestor(self.project.repo, merged.merge_commit or merged.head, self.request.tip)

    def _has_had(self, commit: str) -> bool:
        """A name can be used again, and then an old pull request is none of this branch's."""
        repo = self.project.repo
        if not remotes.fetch_commit(repo, self.base.remote, commit):
            return False
        own = history.commit_ids(repo, [self.request.tip], [self.base.tracking_ref])
        related = commit in own or (own and history.is_ancestor(repo, self.request.tip, commit))
        return bool(related) or commit in history.former_values(repo, self.copy.ref)

    def _own_proposal(self, commit: str | None) -> list[str]:
        records = store.read(self.project, LandingRecord, commit) if commit else []
        created = self.request.label.created if self.request.label else 0
        mine = (it for it in records if it.branch == self.request.branch and same_actor(it.actor, self.request.actor))
        return [it.subject for it in mine if it.proposed and it.time >= timestamp(created)]

    def _has_tie(self, landing: Record) -> bool:
        """Whether the commit's last record names the same plan and scope."""
        last = store.read(self.project, LandingRecord, landing.subject)[-1]
        return all(getattr(last, name) == getattr(landing, name) for name in ("plan", "scope", "phase"))

    def _description(self, replayed: Replayed) -> tuple[str, str]:
        first, *others = history.commits(self.project.repo, [replayed.tip], [replayed.base])
        if others:
            return first.subject, "\n".join(f"- {commit.subject}" for commit in (first, *others))
        return first.subject, first.message.strip().partition("\n")[2].strip()

    def _closed(self, pull: PullRequest) -> Refusal:
        if not self.dry_run:
            pull_requests.note(self.project, pull, self.request.branch)
        anew = f"git branch -m {shell_word(self.request.branch)} NEW-NAME"
        return Refusal(
            "PULL_REQUEST_CLOSED",
            f"The pull request for {self.request.branch} was closed without merging: {pull.url}",
            remediation=f"Reopen it, or rename the branch and finish again: {anew}",
            fields={"number": pull.number, "url": pull.url},
        )
