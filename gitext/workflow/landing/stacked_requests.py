r"""Decides whether a stacked branch's pull request can target its parent's branch.

    o                 origin/main
     \
      A---B           origin/wt/api, whose request targets main
           \
            C         wt/ui, whose request targets wt/api and so shows C alone

That takes an open request for the parent, in the project itself, which holds all that the child has of the parent.
"""

from __future__ import annotations

from gitext.errors import Refusal
from gitext.forge.base import Forge
from gitext.forge.forks import find_source
from gitext.forge.model import PullRequest
from gitext.git import history, refs, remotes
from gitext.git.remotes import RemoteBranch
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.records.kinds import LandingRecord
from gitext.project.registry import Label
from gitext.text import counted, shell_word
from gitext.value import Value
from gitext.workflow.landing import stacking
from gitext.workflow.landing.request import AdmittedRequest, LandingRequest
from gitext.workflow.worktrees import stacks


class Footing(Value):
    """The branch that a request targets, and the commit of it that the proposed commits go on."""

    branch: str
    tip: str
    borrowed: tuple[str, ...] = ()
    """The commits that the branch holds and that `tip` answers for."""


def find_parent_request(project: Project, forge: Forge, label: Label | None) -> PullRequest | None:
    if label is None or label.parent is None:
        return None
    tip = project.repo.resolve(refs.HEADS + label.parent)
    return forge.find_pull_request(find_source(project, label.parent).head, tip)


def can_target(parent: PullRequest | None) -> bool:
    """Says whether another request can target this one's branch. A request's base is never in a fork."""
    return parent is not None and parent.state == "open" and parent.head_repository is None


def find_footing(project: Project, admitted: AdmittedRequest, merges: tuple[LandingRecord, ...]) -> Footing:
    """Fetches the parent's branch for a request that follows it, and refuses if that is not fit to build on."""
    repo, request = project.repo, admitted.request
    stack = stacks.find_stack(project, request.branch, request.tip, admitted.default_tip, request.label, merges)
    assert stack.parent and stack.parent_tip
    if dropped := stacks.list_dropped(project, stack, request.tip, request.label):
        raise Refusal(
            "FOREIGN_COMMITS",
            f"{request.branch} holds {counted(len(dropped), 'commit')} that {stack.parent} has dropped.",
            remediation=stacking.word_update(request.label, request.path),
            fields={"branch": request.branch, "parent": stack.parent, "commits": dropped},
        )
    pushed = remotes.fetch(repo, find_source(project, stack.parent).copy)
    if pushed is None or not _is_published(project, admitted, stack, pushed):
        message = f"{request.branch} was not proposed: the pull request of {stack.parent} must be updated first."
        raise stacking.build_refusal(project, admitted).replace(message=message)
    return Footing(branch=stack.parent, tip=pushed, borrowed=stack.borrowed)


def _is_published(project: Project, admitted: AdmittedRequest, stack: stacks.Stack, pushed: str) -> bool:
    """Says whether the parent's pushed tip has all that the child builds on, and nothing that the parent lacks."""
    repo, tip = project.repo, admitted.request.tip
    # What a merge took from a newer default branch would pass for the child's own work.
    if any(commit.is_merge for commit in admitted.commits):
        taken = history.merge_base(repo, admitted.default_tip, tip)
        if taken and not history.is_ancestor(repo, taken, pushed):
            return False
    if pushed == stack.parent_tip:
        return True
    is_behind = history.is_ancestor(repo, pushed, stack.parent_tip or pushed)
    return is_behind and not history.commit_ids(repo, stack.borrowed, [pushed], "-1")


def note_footing(project: Project, request: LandingRequest, footing: Footing) -> None:
    """Notes in the label that the branch goes on this tip of its parent, whose reflog will not outlast it."""
    worktree = registry.find(project, request.name) if footing.borrowed else None
    if worktree:
        stacks.note_fork(worktree.checkout, footing.tip)


def is_in_stack(project: Project, branch: str, label: Label | None) -> bool:
    """Says whether the branch is or was a worktree's, which makes it a base that gitext may move a request off."""
    is_parent = label is not None and label.parent == branch
    return bool(is_parent or registry.strip_prefix(project, branch) or registry.find_by_branch(project, branch))


def refuse_unknown_parent(project: Project, admitted: AdmittedRequest, pull: PullRequest, remote: str) -> None:
    """Refuses to propose, as the branch's own, the commits of a parent that was stacked under it in another clone."""
    repo, request = project.repo, admitted.request
    if request.override is not None or not is_in_stack(project, pull.base, request.label):
        return
    base_tip = remotes.fetch(repo, RemoteBranch(remote=remote, name=pull.base))
    theirs = set(history.commit_ids(repo, [base_tip], [admitted.default_tip])) if base_tip else set()
    if held := [commit.id for commit in admitted.commits if commit.id in theirs]:
        raise Refusal(
            "FOREIGN_COMMITS",
            f"{request.branch} was not proposed: its pull request is stacked on {pull.base}, but this worktree is not.",
            remediation=f"To add your commits to it: git push {shell_word(remote)} {shell_word(request.branch)}",
            fields={"branch": request.branch, "parent": pull.base, "commits": held},
        )


def build_nothing_new_refusal(project: Project, admitted: AdmittedRequest, footing: Footing) -> Refusal:
    message = f"{admitted.request.branch} has nothing to propose: all its work is in {footing.branch}, which is open."
    return stacking.build_refusal(project, admitted).replace(message=message, details=[])


def retarget(
    project: Project, forge: Forge, label: Label | None, base: RemoteBranch, pull: PullRequest, footing: Footing
) -> PullRequest:
    """Points an open request at the branch that its commits go on, unless a person has chosen another."""
    if pull.base == footing.branch:
        return pull
    if pull.base == base.name or is_in_stack(project, pull.base, label):
        return pull.replace(base=forge.retarget(pull.number, footing.branch).base)
    project.listener.warn(f"The pull request targets {pull.base}, but its commits go on {footing.branch}.")
    return pull
