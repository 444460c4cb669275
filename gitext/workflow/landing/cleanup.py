"""Removes the worktree of a branch that has landed, and describes how the `finish` ended."""

from __future__ import annotations

import os

from gitext.errors import GitextError, Refusal
from gitext.forge.merging.base import AutoMerge
from gitext.forge.model import PullRequest
from gitext.gates.guard import kept_refs
from gitext.git import history
from gitext.project import registry, targets
from gitext.project.project import Project
from gitext.project.records import postponed
from gitext.project.records.kinds import ResolvedFile
from gitext.text import shell_word
from gitext.value import Value
from gitext.workflow.landing import keep_wish, kept_worktrees
from gitext.workflow.landing.request import CheckSummary, Landed, LandingRequest
from gitext.workflow.worktrees import own_work, trash
from gitext.workflow.worktrees.remove import find_reason_to_stay, vacate_or_explain


class Finished(Value):
    """The result of a `finish`, as its caller sees it."""

    name: str | None
    branch: str | None
    default_branch: str
    commit: str | None
    commits: int
    batch: int = 0
    checks: tuple[CheckSummary, ...] = ()
    removed: bool = False
    kept_because: str | None = None
    notices: tuple[str, ...] = ()
    resolved: tuple[ResolvedFile, ...] = ()
    pull_request: PullRequest | None = None
    auto_merge: AutoMerge | None = None


def complete_earlier_finish(project: Project, name: str) -> Finished | None:
    """Completes the clean-up of a run that was killed after its branch had landed."""
    with registry.lock(project, name):
        entry = trash.complete_interrupted(project, name)
    if entry is None or entry.reason != "landed" or registry.find(project, name):
        return None
    project = targets.view_for_branch(project, entry.branch)
    default = project.default_branch
    if entry.branch and entry.tip and not _is_still_landed(project, entry.branch, entry.tip):
        raise Refusal(
            "WORKTREE_UNKNOWN",
            f"{name} landed and was cleaned up, but its commits have since been taken off {default} or changed.",
            remediation=f"git repo worktree restore {shell_word(name)}",
            fields={"name": name},
        )
    return Finished(name=name, branch=entry.branch, default_branch=default, commit=None, commits=0, removed=True)


def _is_still_landed(project: Project, branch: str, tip: str) -> bool:
    if own_work.has_landed(project, branch, tip, None):
        return True
    # It may have landed without the commits that it inherited.
    work = own_work.find_own_work(project, branch, tip, project.default_tip() or tip, None)
    return not work.commits and tip not in work.inherited


def clean_up(project: Project, request: LandingRequest, landed: Landed) -> Finished:
    """Moves the landed worktree to the trash, unless it has a reason to stay."""
    locks = dict.fromkeys(records.lock for records in postponed.read_all(project).values() if records.is_blocked)
    notices = (*landed.notices, *(f"Its records will be written once this lock has gone: {lock}" for lock in locks))
    finished = describe_finish(project, request, landed.replace(notices=notices))
    if request.label is None:
        return finished.replace(kept_because="gitext does not manage it")
    if landed.left_out:
        keep_whole_branch(project, request)
    try:
        if keep_wish.is_wished(project, request):
            return finished.replace(kept_because=kept_worktrees.move_to_new_tip(project, request, landed))
        with registry.lock(project, request.label.name):
            is_undone = _was_undone(project, landed)
            reason = "its landing was undone" if is_undone else _remove_worktree(project, request, request.label.name)
    except GitextError as error:
        message = f"{request.branch} has landed, but its worktree could not be cleaned up. {error.message}"
        raise error.replace(message=message) from error
    trash.empty_old(project)
    return finished.replace(removed=reason is None, kept_because=reason)


def _was_undone(project: Project, landed: Landed) -> bool:
    """Says whether `undo` took the landing back before its `finish` got to hear of it."""
    is_noted = os.path.exists(own_work.undone_path(project, landed.commit))
    return is_noted and not history.is_ancestor(project.repo, landed.commit, project.default_ref)


def keep_whole_branch(project: Project, request: LandingRequest) -> None:
    """Keeps the branch's old tip under a ref, because its commits were squashed or some were left out."""
    project.listener.warn(f"{request.branch} as it was is kept as {kept_refs.keep(project, request.tip)}")


def _remove_worktree(project: Project, request: LandingRequest, name: str) -> str | None:
    """Moves the worktree to the trash and returns None, or returns the reason why it stays."""
    worktree = registry.find(project, name)
    # Another `finish` may have cleaned up, and the name may be in use again.
    if worktree is None or (request.label and worktree.label.created != request.label.created):
        return None
    moved_on = "it has a commit that was made meanwhile"
    if worktree.checkout.branch != request.branch:
        return "it is on another branch now"
    if worktree.label.kept and request.label and worktree.label.base != request.label.base:
        return "another finish has kept it"
    if project.repo.resolve(worktree.checkout.head) != request.tip:
        return moved_on
    if reason := find_reason_to_stay(project, worktree) or vacate_or_explain(project, worktree):
        return reason
    return None if trash.discard(project, worktree, request.tip, reason="landed", delete_branch=True) else moved_on


def describe_finish(project: Project, request: LandingRequest, landed: Landed) -> Finished:
    """Describes a landing whose worktree has not been removed."""
    return Finished(
        name=request.label.name if request.label else None,
        branch=request.branch,
        default_branch=project.default_branch,
        commit=landed.commit,
        commits=landed.commits,
        batch=landed.batch,
        checks=landed.checks,
        notices=landed.notices,
        resolved=landed.resolved,
    )
