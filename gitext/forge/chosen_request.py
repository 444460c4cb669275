"""Works out which pull request a `pr` command is about: a branch's own, or one that is known by its number."""

from __future__ import annotations

from http import HTTPStatus

from gitext.errors import Refusal, UsageError
from gitext.forge.api import Rejected
from gitext.forge.base import Forge
from gitext.forge.forks import find_source
from gitext.forge.model import PullRequest
from gitext.forge.remote_forge import require_forge
from gitext.git import refs
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.registry import Label, Worktree
from gitext.text import shell_word
from gitext.value import Value


class ChosenRequest(Value):
    """The pull request that a command was asked about."""

    branch: str
    """The local branch that holds it, or else the branch that it proposes."""
    tip: str | None
    """Where that local branch ends."""
    numbered: PullRequest | None = None
    """The request, if it is known by its number and not by its branch."""
    review: Label | None = None
    """The worktree in which `worktree add --pr` has checked it out, on a branch that is not the request's."""

    @property
    def argument(self) -> str:
        """What names it to another `pr` command."""
        return f"--pr {self.numbered.number}" if self.numbered and not self.review else shell_word(self.branch)


def choose_request(
    project: Project, name: str | None, number: int | None = None, *, verb: str = "status"
) -> ChosenRequest:
    """Chooses the request with that number, or else that of the named or the current branch, for `pr VERB`."""
    current = refs.current_branch(project.repo)
    if number is not None:
        if name:
            raise UsageError(
                "USAGE", "Give a branch or --pr, not both.", remediation=f"git repo pr {verb} --pr {number}"
            )
        return _choose_by_number(project, number, current)
    branch = name or current
    if not branch:
        raise UsageError("USAGE", "No branch is checked out here.", remediation=f"git repo pr {verb} BRANCH")

    chosen = ChosenRequest(branch=branch, tip=project.repo.resolve(refs.HEADS + branch))
    worktree = registry.find_by_branch(project, branch)
    if worktree is None or worktree.label.pull_request is None:
        return chosen
    forge = _open_forge(project)
    # Once it is trusted, `finish` may have proposed the branch anew.
    own = None if worktree.label.untrusted else forge.find_pull_request(find_source(project, branch).head, chosen.tip)
    if own and (own.state == "open" or own.head == chosen.tip):
        return chosen
    return chosen.replace(numbered=read_pull_request(forge, worktree.label.pull_request), review=worktree.label)


def _choose_by_number(project: Project, number: int, current: str | None) -> ChosenRequest:
    """Ties the request to the branch that holds it here, so that what was read is what gets merged."""
    pull = read_pull_request(_open_forge(project), number)

    def rank(worktree: Worktree) -> tuple[bool, float]:
        return worktree.checkout.branch == current, worktree.label.created

    reviews = [worktree for worktree in registry.list_managed(project) if worktree.label.pull_request == number]
    review = max(reviews, key=rank, default=None)
    if review and (branch := review.checkout.branch):
        tip = project.repo.resolve(refs.HEADS + branch)
        return ChosenRequest(branch=branch, tip=tip, numbered=pull, review=review.label)
    # A local branch that is named like a fork's is another branch.
    tip = project.repo.resolve(refs.HEADS + pull.head_branch) if pull.head_repository is None else None
    return ChosenRequest(branch=pull.head_branch, tip=tip, numbered=pull)


def _open_forge(project: Project) -> Forge:
    home = project.from_home()
    return require_forge(home, home.gate_config())


def read_pull_request(forge: Forge, number: int) -> PullRequest:
    """Reads a request whose number a user gave, and so may be wrong."""
    try:
        return forge.pull_request(number)
    except Rejected as rejection:
        if rejection.status != HTTPStatus.NOT_FOUND:
            raise
        raise Refusal(
            "NO_PULL_REQUEST",
            f"{forge.api.host} shows you no pull request {number} in this project.",
            remediation=f"Check the number. If it is right, check your login: {rejection.remediation}",
            fields={"number": number},
        ) from None
