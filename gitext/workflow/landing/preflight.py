"""Finds the checkout that a `finish` is about, and makes sure that it is ready to land."""

from __future__ import annotations

import os

from gitext.errors import Refusal, UsageError
from gitext.git import diffs, refs, worktrees
from gitext.git.cherry_pick import Committer
from gitext.git.repository import Repository
from gitext.git.worktrees import Checkout
from gitext.project import override, registry, targets, untrusted
from gitext.project.config.loading import CONFIG_PATH, REPAIR_CONFIG, ConfigError
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import shell_word, some
from gitext.workflow.landing import stacking
from gitext.workflow.landing.request import LandingRequest


def build_request(project: Project, checkout: Checkout) -> LandingRequest:
    """Builds the request to land the checkout's branch."""
    tip = project.repo.resolve(f"{refs.HEADS}{checkout.branch}") if checkout.branch else None
    if checkout.branch is None or tip is None:
        # A rebase detaches HEAD, and is the better explanation.
        refuse_unready(project, checkout)
        raise Refusal(
            "DETACHED_HEAD",
            f"{checkout.path} is not on a branch with commits, so there is nothing to land.",
            remediation=f"git -C {shell_word(checkout.path)} switch -c NAME",
        )
    label = None if checkout.is_main else registry.label_of(checkout.git_dir)
    if label is None and os.path.exists(os.path.join(checkout.git_dir, registry.LABEL_FILE)):
        raise Refusal(
            "WORKTREE_UNKNOWN",
            f"{checkout.branch} was not landed: its worktree's label, which names any plan, is damaged.",
            remediation=f"git repo worktree adopt {shell_word(checkout.path)}",
        )
    untrusted.refuse(label, "it was left as it is")
    lifted = override.active(project)
    return LandingRequest(
        branch=checkout.branch,
        tip=tip,
        path=checkout.path if checkout.exists else None,
        label=label,
        actor=project.actor,
        via=project.agent,
        committer=Committer.configured(project.repo),
        uncommitted_config=_read_uncommitted_config(project),
        override=lifted.reason if lifted else None,
    )


def find_checkout(project: Project, name: str | None) -> Checkout:
    """Finds the named worktree's checkout, or the current one."""
    checkout = worktrees.current(project.repo) if name is None else registry.require(project, name).checkout
    view = targets.view_for_checkout(project, checkout) if checkout else project
    if checkout and view.target and checkout.branch in (view.target, project.default_branch):
        raise Refusal(
            "NO_BRANCH_OF_ITS_OWN",
            f"{checkout.path} is on {checkout.branch}, not on a branch of its own, so there is nothing to finish.",
            remediation=f"git -C {shell_word(checkout.path)} switch -c NAME",
        )
    if checkout is None or checkout.branch == project.default_branch:
        names = [worktree.name for worktree in registry.list_managed(project)]
        raise UsageError(
            "USAGE",
            f"Say which worktree to finish: {project.default_branch} cannot land on itself.",
            remediation=f"git repo worktree finish {shell_word(names[0]) if len(names) == 1 else 'NAME'}",
            fields={"worktrees": names},
        )
    return checkout


def refuse_unready(project: Project, checkout: Checkout) -> None:
    """Refuses a checkout that has uncommitted changes or is in the middle of a git operation."""
    if not checkout.exists:
        return
    there = project.repo if checkout.git_dir == project.repo.git_dir else checkout.open(project.repo)
    git_there = f"git -C {shell_word(checkout.path)}"
    refuse_operation(there, "nothing was landed")
    if edited := diffs.uncommitted(there):
        raise Refusal(
            "WORKTREE_DIRTY",
            f"{checkout.branch or checkout.path} was not landed: it has uncommitted changes in {some(edited)}.",
            remediation=f"{git_there} add --all && {git_there} commit",
            fields={"files": edited},
        )


def refuse_operation(there: Repository, outcome: str) -> None:
    """Refuses a checkout that is in the middle of a git operation, or of an update."""
    operation, path = worktrees.operation_in_progress(there), there.root or ""
    if operation is None:
        return
    remediation = f"git -C {shell_word(path)} {operation} {'reset' if operation == 'bisect' else '--continue'}"
    is_update = operation == "rebase" and os.path.exists(os.path.join(there.git_dir, registry.UPDATE_FILE))
    if is_update:
        remediation = stacking.word_update(registry.label_of(there.git_dir), path)
    raise Refusal(
        "OPERATION_IN_PROGRESS",
        f"{path} is in the middle of {'an update' if is_update else f'a {operation}'}, so {outcome}.",
        remediation=remediation,
        fields={"operation": operation},
    )


def _read_uncommitted_config(project: Project) -> Config | None:
    """Reads the config from a checkout, if the default branch has not committed one."""
    if project.repo.find(f"{project.default_ref}:{CONFIG_PATH}"):
        return None
    if project.target or project.has_local_config():
        return project.gate_config()
    here = project.checkout_config()
    return project.from_home().checkout_config() if here == Config() else here


def read_workflow_config(project: Project, request: LandingRequest) -> Config:
    """Reads the config whose `workflow` says whether the branch lands here or becomes a pull request."""
    try:
        return request.uncommitted_config or project.gate_config()
    except ConfigError as broken:
        # Only a repair can land, and its config is all there is to go by.
        try:
            return project.config_at(request.tip) or Config()
        except ConfigError:
            raise broken.replace(remediation=REPAIR_CONFIG) from None


def refuse_alias(project: Project) -> None:
    """Refuses a target that has become a symbolic ref, whose checkout and guard are another branch's."""
    if project.target and (meant := refs.symbolic_target(project.repo, project.default_ref)):
        raise Refusal(
            "NO_DEFAULT_BRANCH",
            f"{project.target} is only another name for {meant.removeprefix(refs.HEADS)} now, so nothing lands on it.",
            remediation=f"git update-ref --no-deref {shell_word(project.default_ref)} {shell_word(meant)}",
        )


def build_no_default_branch_error(project: Project, last_seen: str | None = None) -> Refusal:
    """Builds the refusal for a target that does not exist.

    `last_seen` is a commit at which the branch is known to have been.
    """
    return Refusal(
        "NO_DEFAULT_BRANCH",
        f"There is no branch {project.default_branch} to land on.",
        remediation=f"git branch {shell_word(project.default_branch)} {last_seen or 'COMMIT'}",
    )
