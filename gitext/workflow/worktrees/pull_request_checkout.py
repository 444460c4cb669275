"""Runs `worktree add --pr`, which checks out a pull request.

The project's own branch is taken as `--branch` takes it. A fork's is a stranger's code, which even an honest setup
command would run, so it gets a branch of its own and nothing runs on it until a person says `--trust`.
"""

from __future__ import annotations

import os

from gitext.checks.worktree_setup import prepare_worktree
from gitext.errors import Refusal
from gitext.forge.base import Forge
from gitext.forge.chosen_request import read_pull_request
from gitext.forge.model import PullRequest
from gitext.forge.remote_forge import require_forge
from gitext.git import diffs, history, remotes
from gitext.git.remotes import RemoteBranch
from gitext.project import override, registry, targets, untrusted
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.text import shell_word
from gitext.workflow.worktrees.add import Added, add_worktree


def add_for_pull_request(
    project: Project, name: str, number: int, *, trust: bool, setup: bool, owner: str | None
) -> Added:
    """Adds a worktree at the head of a pull request.

    An untrusted worktree that has this request already is moved to its new head or, with `trust`, trusted as it is.
    """
    # The current checkout may be the one that is moved or trusted.
    project = project.from_home()
    registry.check_name(name)
    if trust:
        override.refuse_agent(project, "trust a fork's code")
    existing = registry.find(project, name)
    is_repeated = existing is not None and existing.label.untrusted == number and existing.checkout.exists
    if trust and is_repeated:
        return _trust(project, name, setup=setup)

    forge = require_forge(project, project.gate_config())
    pull = read_pull_request(forge, number)
    if is_repeated:
        return _follow(project, name, _fetch_head(project, forge, pull))
    onto = _choose_target(project, pull)
    if _has_own_branch(project, pull):
        added = add_worktree(project, name, branch=pull.head_branch, onto=onto, owner=owner, setup=setup)
        if added.taken_at != pull.head:
            project.listener.warn(f"Your {added.branch} differs from the pull request, which is at {pull.head[:10]}.")
        return added
    head = _fetch_head(project, forge, pull)
    is_foreign = pull.head_repository is not None
    added = add_worktree(
        project, name, base=head, onto=onto, owner=owner, setup=setup, pull_request=number, is_untrusted=is_foreign
    )
    if is_foreign and trust:
        return _trust(project, name, setup=setup)
    if is_foreign:
        untrusted.warn_of_no_setup(project, registry.require(project, name).label)
        _warn_of_relative_hooks(project)
    return added


def _choose_target(project: Project, pull: PullRequest) -> str | None:
    """Returns the branch that an open request would land on, unless that is another worktree's."""
    is_stacked = registry.strip_prefix(project, pull.base) or registry.find_by_branch(project, pull.base)
    return pull.base if pull.state == "open" and not is_stacked else None


def _has_own_branch(project: Project, pull: PullRequest) -> bool:
    """Says whether the request is open, and comes from a branch of this project that a worktree may have."""
    is_own = pull.head_repository is None and pull.state == "open"
    if not is_own or targets.find_view_of_target(project, pull.head_branch):
        return False
    copy = RemoteBranch(remote=project.remote or "", name=pull.head_branch)
    return remotes.fetch_if_moved(project.repo, copy) is not None


def _fetch_head(project: Project, forge: Forge, pull: PullRequest) -> str:
    """Fetches the copy of the request's head that the project keeps, so that no fork's address is ever contacted."""
    repo, remote, ref = project.repo, project.remote or "", forge.HEAD_REF.format(pull.number)
    head = remotes.resolve_on_remote(repo, remote, ref)
    if head is None or not remotes.fetch_commit(repo, remote, head):
        raise Refusal(
            "NO_PULL_REQUEST",
            f"The commits of pull request {pull.number} could not be fetched from {ref} on {remote}.",
            remediation="A forge may need a moment after a push. Run the same command again.",
            fields={"number": pull.number},
            retryable=True,
        )
    return head


def _follow(project: Project, name: str, head: str) -> Added:
    """Moves an untrusted worktree to the request's new head, unless someone has worked in it."""
    with registry.lock(project, name):
        worktree = registry.require(project, name)
        label, checkout = worktree.label, worktree.checkout
        there = checkout.open(project.repo)
        is_as_added = checkout.branch == label.first_branch and there.resolve("HEAD") in (label.base, head)
        if not (label.untrusted and is_as_added) or label.parent or diffs.uncommitted(there):
            raise Refusal(
                "WORKTREE_EXISTS",
                f"{name} holds work of your own, so it was not moved to the pull request's head.",
                remediation=f"git repo worktree add {shell_word(name + '-2')} --pr {label.untrusted}",
                fields={"name": name, "path": worktree.path},
            )
        # To `reset --keep`, a file that was only touched looks edited until the index is refreshed.
        there.run("update-index", "-q", "--refresh", ok=(0, 1))
        there.run("reset", "--quiet", "--keep", "--no-recurse-submodules", head)
        registry.write_label(checkout.git_dir, label.replace(base=head))
    return _describe(worktree).replace(base=head, untrusted=label.untrusted)


def _describe(worktree: Worktree) -> Added:
    label = worktree.label
    return Added(name=label.name, path=worktree.path, branch=label.first_branch, base=label.base, onto=label.onto)


def _trust(project: Project, name: str, *, setup: bool) -> Added:
    """Gives the worktree its `copy` files and its setup, by the target's config and never by the fork's."""
    with registry.lock(project, name):
        worktree = registry.require(project, name)
        label, view = worktree.label, registry.view_for(project, worktree.label)
        prepare_worktree(view, worktree.path, view.gate_config(), with_setup=setup)
        # The request's commits now count as the branch's own, like those of a branch that was taken over.
        target = view.default_or_upstream_tip()
        fork = history.merge_base(project.repo, target, label.base) if target and not label.parent else None
        with project.registry_lock():
            untrusted.unmark_branch(project, label.first_branch)
        registry.write_label(worktree.checkout.git_dir, label.replace(untrusted=None, base=fork or label.base))
    return _describe(worktree)


def _warn_of_relative_hooks(project: Project) -> None:
    folder = project.repo.setting("core.hookspath")
    if folder and not os.path.isabs(os.path.expanduser(folder)):
        project.listener.warn(
            f"core.hooksPath is {folder}, so your own git commands in this worktree run the fork's hooks."
        )
