"""Knows which worktrees gitext manages. The mark of one is a label in its admin directory."""

from __future__ import annotations

import os
import time

from gitext import stored
from gitext.errors import Refusal, UsageError
from gitext.git import worktrees
from gitext.git.worktrees import Checkout
from gitext.locks import Lock
from gitext.project import Project
from gitext.text import shell_word, some
from gitext.value import Value

FOLDER = ".worktrees"
BRANCH_PREFIX = "wt/"
LABEL_FILE = "gitext.json"


class Label(Value):
    name: str
    owner: str
    created: float
    base: str
    """The commit that it started from."""
    default_tip: str | None
    """Where the default branch was then. What `base` has beyond that was brought in on purpose."""
    plan: str | None = None
    phase: int | None = None
    """The one phase or slice of the plan that it is for."""


class Worktree(Value):
    label: Label
    checkout: Checkout

    @property
    def name(self) -> str:
        return self.label.name

    @property
    def path(self) -> str:
        return self.checkout.path


def folder(project: Project) -> str:
    return os.path.join(worktrees.main_root(project.repo) or project.repo.common_dir, FOLDER)


def lock(project: Project, name: str) -> Lock:
    """Held while the worktree of that name is made, removed or restored."""
    check_name(name)
    return project.lock(f"worktree/{name}")


def check_name(name: str) -> None:
    forbidden = any(character in "/\\ ~^:?*[" or not character.isprintable() for character in name)
    misshapen = name.startswith(".") or name.endswith((".", ".lock")) or ".." in name or "@{" in name
    if not name or forbidden or misshapen or len(os.fsencode(name)) > 100:
        raise UsageError(
            "INVALID_NAME",
            f"{name!r} cannot name a worktree, as it must serve as a folder and as part of a branch's name.",
            remediation="Use up to 100 letters, digits, - and _, as in: git repo worktree add fix-login",
        )


def new_label(project: Project, name: str, base: str, owner: str | None = None) -> Label:
    owner = owner or project.agent or project.actor
    return Label(name=name, owner=owner, created=time.time(), base=base, default_tip=project.default_tip())


def write_label(git_dir: str, label: Label) -> None:
    stored.save(os.path.join(git_dir, LABEL_FILE), label)


def label_of(git_dir: str) -> Label | None:
    return stored.load(os.path.join(git_dir, LABEL_FILE), Label)


def managed(project: Project) -> list[Worktree]:
    labelled = ((label_of(checkout.git_dir), checkout) for checkout in worktrees.checkouts(project.repo))
    return [_located(project, label, checkout) for label, checkout in labelled if label]


def find(project: Project, name: str) -> Worktree | None:
    # Git names an admin directory after the worktree's folder, which spares reading all the others.
    likely = worktrees.linked_checkout(project.repo, name)
    label = label_of(likely.git_dir) if likely else None
    if likely and label and label.name == name:
        return _located(project, label, likely)
    return next((worktree for worktree in managed(project) if worktree.name == name), None)


def named(project: Project, given: str) -> str:
    """The name that a user means by a name, a `wt/` branch or a path."""
    if os.sep in given and not given.startswith(BRANCH_PREFIX):
        path = os.path.realpath(given)
        return next((worktree.name for worktree in managed(project) if worktree.path == path), os.path.basename(path))
    return given.removeprefix(BRANCH_PREFIX)


def unknown(project: Project, name: str) -> Refusal:
    names = [worktree.name for worktree in managed(project)]
    by_hand = [checkout.path for checkout in worktrees.checkouts(project.repo) if checkout.path.endswith(f"/{name}")]
    return Refusal(
        "WORKTREE_UNKNOWN",
        f"gitext manages no worktree named {name}." + (f" It has {some(names)}." if names else ""),
        remediation=f"git repo worktree adopt {shell_word(by_hand[0])}" if by_hand else "git repo worktree list",
        fields={"name": name},
    )


def _located(project: Project, label: Label, checkout: Checkout) -> Worktree:
    """Follows a repository that was moved or copied, whose admin directories still name the old place."""
    from gitext.git import linked

    if not linked.is_connected(project.repo, checkout):
        checkout = checkout.replace(path=os.path.join(os.path.realpath(folder(project)), label.name))
        if os.path.isfile(os.path.join(checkout.path, ".git")):
            linked.connect(checkout.path, checkout.git_dir)
    return Worktree(label=label, checkout=checkout)
