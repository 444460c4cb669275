"""Learns from the forge what it merged. After a squash or a rebase, git alone often cannot tell."""

from __future__ import annotations

from gitext.ci import pull_requests
from gitext.forge.locating import open_forge
from gitext.forge.model import PullRequest
from gitext.git import history, remote_branches
from gitext.project import Project
from gitext.records import store
from gitext.records.kinds import LandingRecord

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def note_merge(project: Project, pull: PullRequest, branch: str, upstream: str) -> bool:
    """Whether the pull request is merged into `upstream`. If so, a landing record says so from now on."""
    commit = pull.merge_commit or pull.head
    # One that was merged into another branch has not landed.
    if (
        pull.state != "merged"
        or not project.repo.find(commit)
        or not history.is_ancestor(project.repo, commit, upstream)
    ):
        return False
    pull_requests.note(project, pull, branch)
    remote_branches.fetch_commit(project.repo, project.remote or "", pull.head)
    if not any(record.original_tip == pull.head for record in store.read(project, LandingRecord, commit)):
        store.append(project, [LandingRecord.new(project, commit, branch=branch, original_tip=pull.head)])
    return True


def note_merges(project: Project, tips: Mapping[str, str]) -> None:
    """Fetches the default branch, and asks the forge about each of these branches."""
    base = remote_branches.upstream(project.repo, project.default_branch)
    forge = open_forge(project, project.gate_config())
    if base is None or forge is None:
        return
    pulls = {branch: forge.find_pull_request(branch, tip) for branch, tip in tips.items()}
    upstream = remote_branches.fetch(project.repo, base)
    for branch, pull in pulls.items():
        if pull and upstream:
            note_merge(project, pull, branch, upstream)
