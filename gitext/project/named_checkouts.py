"""Finds the checkout that a user names: a managed worktree, or the main checkout by its branch."""

from __future__ import annotations

import os

from gitext.errors import Refusal, UsageError
from gitext.git import worktrees
from gitext.git.worktrees import Checkout
from gitext.project import registry
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value


class NamedCheckout(Value):
    name: str
    checkout: Checkout

    @property
    def path(self) -> str:
        return self.checkout.path


def find(project: Project, given: str | None) -> NamedCheckout:
    """Finds the named checkout, or with no name the current one. It refuses one whose folder is missing."""
    if given == "":
        raise UsageError("USAGE", "The worktree's name is empty.", remediation="git repo worktree list")
    found = _find_current(project) if given is None else _find_by_name(project, given)
    if not found.checkout.exists:
        raise Refusal(
            "WORKTREE_UNKNOWN",
            f"The folder of {found.name} is missing: {found.path}",
            remediation=f"If you deleted it: git repo worktree remove {shell_word(found.name)} --force",
            fields={"name": found.name, "path": found.path},
        )
    return found


def list_managed(project: Project) -> list[NamedCheckout]:
    """Lists the managed worktrees by name, including those whose folder is missing."""
    managed = sorted(registry.list_managed(project), key=lambda worktree: worktree.name)
    return [NamedCheckout(name=worktree.name, checkout=worktree.checkout) for worktree in managed]


def list_present(project: Project) -> list[NamedCheckout]:
    """Lists the checkouts that one can change into, the main one first."""
    return [found for found in (_find_main(project), *list_managed(project)) if found and found.checkout.exists]


def _find_current(project: Project) -> NamedCheckout:
    root = project.checkout_root()
    checkout = worktrees.current(project.repo)
    assert checkout
    if checkout.is_main:
        return NamedCheckout(name=project.default_branch, checkout=checkout)
    label = registry.label_of(checkout.git_dir)
    return NamedCheckout(name=label.name if label else os.path.basename(root), checkout=checkout)


def _find_by_name(project: Project, given: str) -> NamedCheckout:
    if worktree := registry.find(project, given):
        return NamedCheckout(name=given, checkout=worktree.checkout)
    main = _find_main(project)
    path = os.path.realpath(given) if registry.may_be_path(given) else None
    if main and (given in (main.name, main.checkout.branch) or path == main.path):
        return main
    name = registry.resolve_name(project, given)
    if worktree := registry.find(project, name) or registry.find_by_branch(project, given):
        return NamedCheckout(name=worktree.name, checkout=worktree.checkout)
    raise registry.unknown_name_error(project, name)


def _find_main(project: Project) -> NamedCheckout | None:
    checkout = worktrees.current(worktrees.home(project.repo))
    return NamedCheckout(name=project.default_branch, checkout=checkout) if checkout else None
