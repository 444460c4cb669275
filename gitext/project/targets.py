"""Knows the branches other than the default one that work lands on, and which work lands where."""

from __future__ import annotations

import contextlib
import hashlib
import os

from gitext import files
from gitext.errors import GitextError, UsageError
from gitext.git import refs, remotes
from gitext.git.remotes import RemoteBranch
from gitext.git.worktrees import Checkout
from gitext.project import registry
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.project import Project
from gitext.text import shell_word

# A target's name is that of a folder too, in which each slash takes three bytes.
_LONGEST_NAME = 200


def choose_view_for_new(project: Project, branch: str, parent: str | None, onto: str | None) -> Project:
    """Chooses where a new worktree's branch lands: on `onto`, or else where its parent does, or where it did before."""
    inherited = view_for_branch(project, parent or (branch if project.repo.resolve(refs.HEADS + branch) else None))
    view = inherited if onto is None else choose_target(project, onto)
    if parent and view.target != inherited.target:
        raise UsageError(
            "USAGE",
            f"{parent} lands on {inherited.default_branch}, so what is stacked on it cannot land on {onto}.",
            remediation="Leave out --onto, or leave out --base and cherry-pick its commits.",
        )
    if view.target is None:
        return view
    if refs.is_same(project.repo, view.target, branch):
        raise UsageError("USAGE", f"{branch} cannot land on itself.", remediation="Leave out --branch.")
    tip = view.default_or_upstream_tip()
    if tip and not view.repo.find(f"{tip}:{CONFIG_PATH}") and not project.local_config():
        project.listener.warn(f"{view.target} has no {CONFIG_PATH}, so it goes by that of {project.default_branch}.")
    return view


def choose_target(project: Project, given: str) -> Project:
    """Returns the view that lands on the branch that a user has named, and refuses any name that cannot be one.

    A branch that this clone has never heard of is looked for on the remote.
    """
    repo, branch = project.repo, given.removeprefix(refs.HEADS)
    is_too_long = len(os.fsencode(branch)) + 2 * (branch.count("/") + branch.count("%")) > _LONGEST_NAME
    if is_too_long or branch == "HEAD" or branch.startswith("-") or not refs.is_valid(repo, refs.HEADS + branch):
        raise _refuse(f"{given!r} cannot name a branch to land on.")
    # An alias or another spelling would give one branch two queues.
    ref = refs.symbolic_target(repo, refs.HEADS + branch) or refs.existing_branch(repo, refs.HEADS + branch)
    view = project.onto(ref.removeprefix(refs.HEADS) if ref else branch)
    if view.target is None:
        return view
    worktree = registry.find_by_branch(project, view.target)
    if registry.strip_prefix(project, view.target) or (worktree and not worktree.label.has_taken(view.target)):
        raise _refuse(
            f"{view.target} is a worktree's branch, which is rewritten and deleted when it lands.",
            f"To build on it: git repo worktree add NAME --base {shell_word(view.target)}",
        )
    if not view.default_or_upstream_tip():
        _fetch_or_refuse(view, view.target)
    return view


def _fetch_or_refuse(view: Project, branch: str) -> None:
    repo = view.repo
    for remote in refs.remotes(repo):
        local = branch.removeprefix("refs/remotes/").removeprefix(f"{remote}/")
        if local != branch and repo.resolve(f"refs/remotes/{remote}/{local}"):
            advice = spell_add("NAME", local)
            raise _refuse(f"{branch} is a copy of the remote's branch. Work lands on the local one.", advice)
    with contextlib.suppress(GitextError):
        if (upstream := find_upstream(view)) and remotes.fetch(repo, upstream):
            return
    if repo.resolve(f"{branch}^{{commit}}"):
        advice = f"To make a branch there: git branch BRANCH {shell_word(branch)}"
        raise _refuse(f"{branch} is a tag or a commit, and work can only land on a branch.", advice)
    raise _refuse(f"There is no branch {branch} to land on.")


def _refuse(message: str, remediation: str = "git branch --all") -> UsageError:
    return UsageError("UNKNOWN_BRANCH", message, remediation=remediation)


def spell_add(name: str, target: str | None) -> str:
    """Spells the command that makes a worktree for the target, for a hint."""
    return f"git repo worktree add {name}" + (f" --onto {shell_word(target)}" if target else "")


def spell_undo(view: Project, *names: str) -> str:
    """Spells the command that undoes a landing in this view, for a hint."""
    onto = ["--onto", view.default_branch] if len(view.from_home().list_views()) > 1 else []
    return " ".join(["git repo undo", *map(shell_word, [*names, *onto])])


def find_upstream(project: Project) -> RemoteBranch | None:
    """Returns the remote branch to which the view's landings are pushed or proposed."""
    upstream = remotes.upstream(project.repo, project.default_branch)
    return upstream.replace(name=project.target) if upstream and project.target else upstream


def remember_target(view: Project, branch: str) -> None:
    """Notes where a new branch lands. Unlike its worktree's label, the note outlasts the trash."""
    if view.target is None:
        files.remove(_locate_note(view, branch))
        return
    os.makedirs(view.target_state(), exist_ok=True)
    files.write_atomically(_locate_note(view, branch), os.fsencode(view.target))


def view_for_branch(project: Project, branch: str | None) -> Project:
    """Returns the view in which a branch lands, whether or not it still has a worktree."""
    return project.onto((files.read_line(_locate_note(project, branch)) if branch else None) or None)


def view_for_checkout(project: Project, checkout: Checkout) -> Project:
    """Returns the view in which a checkout's work lands: by its label, or without one by its branch."""
    label = registry.label_of(checkout.git_dir)
    return registry.view_for(project, label) if label else view_for_branch(project, checkout.branch)


def find_view_of_target(project: Project, branch: str | None) -> Project | None:
    """Returns the view that lands on this branch, if it is the default branch or has been named as a target."""
    return next((view for view in project.list_views() if view.default_branch == branch), None)


def _locate_note(project: Project, branch: str) -> str:
    return project.state("onto", hashlib.sha256(os.fsencode(branch)).hexdigest()[:20])
