"""Learns from the forge what it merged. After a squash or a rebase, git alone often cannot tell."""

from __future__ import annotations

from collections.abc import Mapping

from gitext.forge.ci import state_records
from gitext.forge.forks import find_source
from gitext.forge.model import PullRequest
from gitext.forge.remote_forge import open_forge
from gitext.git import history, remotes
from gitext.plans.approvals import completion
from gitext.project import targets
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.workflow.worktrees.retargeting import retarget_children


def note_merge(
    project: Project, pull: PullRequest, branch: str, upstream: str, *, dry_run: bool
) -> tuple[LandingRecord, ...]:
    """Returns the pull request's landings if it is merged into `upstream`, and records them unless in a dry run."""
    commit = pull.merge_commit or pull.head
    # One that was merged into another branch has not landed.
    if (
        pull.state != "merged"
        or not project.repo.find(commit)
        or not history.is_ancestor(project.repo, commit, upstream)
    ):
        return ()
    remotes.fetch_commit(project.repo, project.remote or "", pull.head)
    recorded = [
        record
        for record in store.read(project, LandingRecord, commit)
        if record.original_tip == pull.head and not record.proposed
    ]
    landings = recorded or [
        _add_proposed_plan(
            project, LandingRecord.new(project, commit, branch=branch, onto=project.target, original_tip=pull.head)
        )
    ]
    if dry_run:
        return tuple(landings)
    state_records.note_pull_request(project, pull, branch)
    if not recorded:
        store.append(project, landings)
    if any(landing.plan for landing in landings):
        completion.follow_landings(project, landings)
    return tuple(landings)


def _add_proposed_plan(project: Project, merge: LandingRecord) -> LandingRecord:
    """Returns the record of a merge with the plan that the branch's last proposal named, if it named one."""
    repo, head = project.repo, merge.original_tip
    onto = repo.resolve(f"{merge.subject}^")
    own = history.commit_ids(repo, [head], [onto]) if onto and repo.find(head) else [head]
    proposals = [
        record
        for record in store.read_many(project, LandingRecord, own)
        if record.proposed and record.branch == merge.branch
    ]
    if not (proposals and proposals[-1].plan):
        return merge
    proposal = proposals[-1]
    if proposal.base and repo.find(head) and repo.find(proposal.base):
        # A merge by rebase puts each commit on the branch, and the forge names only the last.
        proposed = [commit.subject for commit in history.commits(repo, [head], [proposal.base], "--no-merges")]
        last = history.commits(repo, [merge.subject], (), "--first-parent", f"--max-count={len(proposed)}")
        if last and last[0].parents and [commit.subject for commit in last] == proposed:
            onto = last[0].parents[0]
    return merge.replace(plan=proposal.plan, scope=proposal.scope, phase=proposal.phase, merged_onto=onto)


def note_merges(project: Project, tips: Mapping[str, str], *, dry_run: bool) -> tuple[LandingRecord, ...]:
    """Fetches the default branch, and notes the merge of each of these branches that the forge has merged."""
    base = targets.find_upstream(project)
    forge = open_forge(project, project.gate_config())
    if base is None or forge is None:
        return ()
    pulls = {branch: forge.find_pull_request(find_source(project, branch).head, tip) for branch, tip in tips.items()}
    upstream = remotes.fetch(project.repo, base)
    merges: list[LandingRecord] = []
    for branch, pull in pulls.items():
        if pull and upstream:
            landings = note_merge(project, pull, branch, upstream, dry_run=dry_run)
            if landings and not dry_run:
                retarget_children(project, forge, branch, base.name, everyones=False)
            merges += landings
    return tuple(merges)
