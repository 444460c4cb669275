"""Refuses to propose a branch again whose pull request a person has closed."""

from __future__ import annotations

from gitext.errors import Refusal
from gitext.forge.ci import state_records
from gitext.forge.model import PullRequest
from gitext.git import history, remotes
from gitext.git.remotes import RemoteBranch
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.workflow.landing import (
    stacked_requests,
)
from gitext.workflow.landing.request import LandingRequest


def refuse_if_closed(
    project: Project,
    request: LandingRequest,
    pull: PullRequest,
    base: RemoteBranch,
    copy: RemoteBranch,
    *,
    dry_run: bool,
) -> None:
    """Records and refuses a closed request, unless it is an earlier branch's or went with its base."""
    if pull.state != "closed" or not _has_had(project, request, base, copy, pull.head):
        return
    if _has_lost_base(project, request, base, pull):
        return
    if not dry_run:
        state_records.note_pull_request(project, pull, request.branch)
    anew = f"git branch -m {shell_word(request.branch)} NEW-NAME"
    raise Refusal(
        "PULL_REQUEST_CLOSED",
        f"The pull request for {request.branch} was closed without merging: {pull.url}",
        remediation=f"Reopen it, or rename the branch and finish again: {anew}",
        fields={"number": pull.number, "url": pull.url},
    )


def _has_had(project: Project, request: LandingRequest, base: RemoteBranch, copy: RemoteBranch, commit: str) -> bool:
    """Says whether this branch has ever held the commit, or leads to it.

    A name can be used again, and then an old pull request is none of this branch's.
    """
    repo = project.repo
    if not remotes.fetch_commit(repo, base.remote, commit):
        return False
    own = history.commit_ids(repo, [request.tip], [base.tracking_ref])
    related = commit in own or (own and history.is_ancestor(repo, request.tip, commit))
    return bool(related) or commit in history.former_values(repo, copy.ref)


def _has_lost_base(project: Project, request: LandingRequest, base: RemoteBranch, pull: PullRequest) -> bool:
    """Says whether the request targets a parent's branch that is gone. A forge closes it then, and for good."""
    if pull.base == base.name or not stacked_requests.is_in_stack(project, pull.base, request.label):
        return False
    return remotes.fetch_if_moved(project.repo, base.replace(name=pull.base)) is None
