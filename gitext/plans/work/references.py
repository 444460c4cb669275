"""Pins a plan's references to commits of sibling repositories, and says where a worktree has them checked out.

The checkouts lie in the worktree's admin directory. There no commit, check or test runner takes them for the
project's own files, and they go when the worktree does, even if plain git removes it.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitext.errors import Refusal
from gitext.plans.backlogs import Backlogs
from gitext.project import state_files
from gitext.project.project import Project
from gitext.project.registry import REFERENCES_FOLDER
from gitext.project.siblings import Member
from gitext.text import shell_word
from gitext.value import Value

_PINS_FILE = "gitext-references.json"


class Pin(Value):
    reference: str
    """As the plan has it: `NAME` or `NAME:REF`."""
    commit: str

    @property
    def repo(self) -> str:
        return self.reference.partition(":")[0]


class _Pins(Value):
    pins: tuple[Pin, ...] = ()


class ReferenceCheckout(Value):
    """A reference as a worker is told of it."""

    repo: str
    ref: str | None
    commit: str
    path: str


def resolve(backlogs: Backlogs, reference: str) -> Pin:
    """Returns the commit that a reference means now. Raises SiblingMissing, or a Refusal if it has no such ref."""
    name, _, ref = reference.partition(":")
    sibling = backlogs.follow(backlogs.home, name)
    commit = _find_commit(sibling.project, ref) if ref else sibling.project.default_or_upstream_tip()
    if commit is None:
        raise refuse_unknown(sibling, name, ref or sibling.project.default_branch)
    return Pin(reference=reference, commit=commit)


def _find_commit(sibling: Project, ref: str) -> str | None:
    commit = sibling.repo.resolve(f"{ref}^{{commit}}")
    # A fresh clone has no local branch but the default one.
    return (
        commit or (sibling.remote and sibling.repo.resolve(f"refs/remotes/{sibling.remote}/{ref}^{{commit}}")) or None
    )


def refuse_unknown(sibling: Member, name: str, ref: str) -> Refusal:
    return Refusal(
        "REFERENCE_UNKNOWN",
        f"The repository {name} has no branch, tag or commit {ref}.",
        remediation=f"git -C {shell_word(sibling.path)} fetch --tags",
        fields={"repo": name, "ref": ref},
    )


def choose_pins(project: Project, references: Sequence[str], kept: Sequence[Pin] = ()) -> list[Pin]:
    """Pins each reference to its commit of today, unless `kept` has a pin for it."""
    backlogs, known = Backlogs(project), {pin.reference: pin for pin in kept}
    return [known.get(reference) or resolve(backlogs, reference) for reference in references]


def read_pins(git_dir: str) -> tuple[Pin, ...]:
    return (state_files.load(os.path.join(git_dir, _PINS_FILE), _Pins) or _Pins()).pins


def save_pins(git_dir: str, pins: Sequence[Pin]) -> None:
    state_files.save(os.path.join(git_dir, _PINS_FILE), _Pins(pins=tuple(pins)))


def list_present_pins(git_dir: str) -> list[Pin]:
    """Lists the pins that are checked out."""
    return [pin for pin in read_pins(git_dir) if os.path.isdir(os.path.join(locate_folder(git_dir), pin.repo))]


def list_checkouts(git_dir: str) -> tuple[ReferenceCheckout, ...]:
    return tuple(
        ReferenceCheckout(
            repo=pin.repo,
            ref=pin.reference.partition(":")[2] or None,
            commit=pin.commit,
            path=os.path.join(locate_folder(git_dir), pin.repo),
        )
        for pin in list_present_pins(git_dir)
    )


def locate_folder(git_dir: str) -> str:
    return os.path.join(git_dir, REFERENCES_FOLDER)
