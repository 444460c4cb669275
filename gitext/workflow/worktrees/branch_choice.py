"""Chooses the branch of a new worktree: a new one, or one that exists here or on the remote."""

from __future__ import annotations

import itertools

from gitext.errors import GitextError, Refusal, UsageError
from gitext.git import refs, remotes, worktrees
from gitext.git.remotes import RemoteBranch
from gitext.project import registry
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value
from gitext.workflow.worktrees import trash


class ExistingBranch(Value):
    """A branch that a worktree takes over."""

    tip: str
    only_on: RemoteBranch | None = None
    """The remote's branch, if this clone has no local one yet."""


def name_branch(project: Project, name: str, given: str | None) -> str:
    """Returns the branch for a worktree, and refuses one that no worktree may have."""
    branch = registry.branch_prefix(project) + name if given is None else given.removeprefix(refs.HEADS)
    another = f"git repo worktree add {shell_word(name)} --branch BRANCH"
    targets = [project.default_branch, project.onto(None).default_branch]
    if given:
        targets += filter(None, (worktree.label.onto for worktree in registry.list_managed(project)))
    if any(refs.is_same(project.repo, target, branch) for target in targets):
        raise Refusal(
            "NO_BRANCH_OF_ITS_OWN", f"Work lands on {branch}, so a worktree cannot have it.", remediation=another
        )
    # A valid name behind the usual prefix is a valid branch, which spares asking git.
    if branch != registry.USUAL_PREFIX + name and not _is_valid_branch(project, branch):
        raise UsageError("INVALID_NAME", f"{branch!r} cannot name a branch.", remediation=another)
    remote, _, rest = branch.partition("/")
    if given and rest and remote in refs.remotes(project.repo) and not project.repo.resolve(refs.HEADS + branch):
        raise UsageError(
            "INVALID_NAME",
            f"A local branch named {branch} would hide the branch {rest} of the remote {remote}.",
            remediation=f"git repo worktree add {shell_word(name)} --branch {shell_word(rest)}",
        )
    return branch


def _is_valid_branch(project: Project, branch: str) -> bool:
    """Says whether `git branch` would take the name. It turns down a few that are valid in a ref."""
    is_reserved = branch.startswith("-") or branch in ("HEAD", "@")
    return not is_reserved and refs.is_valid(project.repo, refs.HEADS + branch)


def is_left_over(project: Project, name: str, branch: str) -> bool:
    """Says whether an earlier worktree left the branch behind. Without a prefix, only the trash can show that."""
    if not project.repo.resolve(refs.HEADS + branch):
        return False
    has_prefix = registry.strip_prefix(project, branch) is not None
    return has_prefix or any(entry.branch == branch for entry in trash.list_entries(project, name))


def name_successor(project: Project, branch: str) -> str:
    """Returns the first free name of the form `BRANCH-2`.

    The earlier branch keeps its own name, by which pull requests and stacked worktrees know it.
    """
    candidates = (f"{branch}-{number}" for number in itertools.count(2))
    return next(name for name in candidates if not refs.list_refs(project.repo, refs.HEADS + name))


def find_existing(project: Project, branch: str, *, ask_remote: bool) -> ExistingBranch | None:
    """Finds the branch here or else on the remote, and refuses it if a checkout holds it."""
    refuse_checked_out(project, branch)
    ref = refs.HEADS + branch
    if refs.existing_branch(project.repo, ref) == ref and (tip := project.repo.resolve(ref)):
        return ExistingBranch(tip=tip)
    if not (ask_remote and project.remote):
        return None
    there = RemoteBranch(remote=project.remote, name=branch)
    try:
        tip = remotes.fetch_if_moved(project.repo, there)
    except GitextError as error:
        project.listener.warn(f"{branch} was looked for only in what has been fetched. {error.message}")
        tip = project.repo.resolve(there.tracking_ref)
    return ExistingBranch(tip=tip, only_on=there) if tip else None


def find_holder(project: Project, branch: str) -> str | None:
    """Finds the path of the checkout that is on the branch, or is rebasing it."""
    for checkout in worktrees.checkouts(project.repo):
        if refs.is_same(project.repo, checkout.branch or checkout.rebasing, branch):
            return checkout.path
    return None


def refuse_checked_out(project: Project, branch: str) -> None:
    if path := find_holder(project, branch):
        raise Refusal(
            "WORKTREE_EXISTS",
            f"The branch {branch} is checked out in {path}.",
            remediation=f"cd {shell_word(path)}",
            fields={"branch": branch, "path": path},
        )


def refuse_nested(project: Project, name: str, branch: str) -> None:
    """Refuses a new branch `a/b` beside a branch `a`, or the reverse, which git cannot store."""
    above = [refs.HEADS + parent for parent in registry.list_parents(branch)]
    clashes = [ref for ref in above if project.repo.resolve(ref)]
    clashes += refs.list_refs(project.repo, f"{refs.HEADS}{branch}/")
    if clashes:
        raise Refusal(
            "WORKTREE_EXISTS",
            f"Git cannot have a branch {branch} beside the branch {clashes[0].removeprefix(refs.HEADS)}.",
            remediation=f"git repo worktree add {shell_word(name)} --branch BRANCH",
            fields={"name": name, "branch": branch},
        )
