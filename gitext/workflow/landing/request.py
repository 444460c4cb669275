"""Defines what a `finish` asks of the lander, and what it hears back."""

from __future__ import annotations

from collections.abc import Collection

from gitext import errors
from gitext.errors import ErrorCode, GitextError
from gitext.git.cherry_pick import Committer
from gitext.git.history import Commit
from gitext.project.config.model import Config
from gitext.project.records.kinds import ResolvedFile
from gitext.project.registry import Label
from gitext.project.review_holds import AWAITING_REVIEW
from gitext.text import shell_word
from gitext.value import Value, as_data
from gitext.workflow.worktrees.own_work import OwnWork


class LandingRequest(Value):
    """A request to land exactly the commit `tip`. The lander is another process, so it says who asked."""

    branch: str
    tip: str
    path: str | None
    label: Label | None
    actor: str
    via: str | None
    committer: Committer
    uncommitted_config: Config | None = None
    """The checkout's config, for a repository that has not committed one."""
    accept_config: bool = False
    override: str | None = None
    """The reason, if the gates are lifted."""
    squash: bool | None = None
    """Whether it lands as one commit. None leaves that to the config."""
    message: str | None = None
    """The message for that commit."""
    lands_stack: bool = False
    """Whether it was asked to land with the branches below it, and so may share their check run."""

    @property
    def name(self) -> str:
        """The name of its worktree, or of its branch if gitext manages no worktree for it."""
        return self.label.name if self.label else self.branch

    @property
    def owner(self) -> str:
        return self.label.owner if self.label else self.via or self.actor

    def repeats(self, earlier: LandingRequest) -> bool:
        """Says whether this asks for no other landing than `earlier`. A plain `finish` only waits for a squash."""
        names = ["tip", "accept_config", "override"]
        names += [name for name in ("squash", "message") if getattr(self, name) is not None]
        labels = [request.label and request.label.replace(keep_tip=None, kept=None) for request in (earlier, self)]
        return labels[0] == labels[1] and all(getattr(earlier, name) == getattr(self, name) for name in names)


def spell_finish(request: LandingRequest) -> str:
    """Returns the command that finishes the request's branch."""
    return "git repo worktree finish" + (f" {shell_word(request.label.name)}" if request.label else "")


class Loan(Value):
    """The unlanded commits that a branch has from one other branch, the lender."""

    ref: str
    worktree: str | None
    """The name of the lender's worktree, if gitext manages one."""
    commits: tuple[str, ...]
    """The commits as the borrower holds them, parents first."""
    is_given_up: bool = False
    """Whether the lender has dropped them, by being rewritten or deleted."""

    @property
    def name(self) -> str:
        return self.ref.split("/", 2)[2]


class AdmittedRequest(Value):
    """A request that passed the rules about commits, as of one tip of the default branch."""

    request: LandingRequest
    default_tip: str
    work: OwnWork
    configs: tuple[Config, ...] = ()
    """The configs whose checks it must pass: the default branch's, and its own if it changes that."""
    changes_config: bool = False
    loans: tuple[Loan, ...] = ()
    """Other branches' commits among its own. With any, it is not judged further, unless it `follows`."""
    follows: bool = False
    """Whether `work` leaves out the loans and has been judged, to be replayed right behind the lenders."""
    scope: str | None = None
    """The scope of its plan, once the plan's gate has judged it."""
    squashed: tuple[Commit, ...] | None = None
    """If it is squashed, the commit that lands in place of its own, or none if together they change nothing."""

    @property
    def commits(self) -> tuple[Commit, ...]:
        return self.work.commits

    @property
    def is_judged(self) -> bool:
        """Whether its commits have been through the gates. Those of a branch that waits for its lenders have not."""
        return self.follows or not self.loans

    def can_follow(self, done: Collection[str]) -> bool:
        """Says whether all that it has borrowed is among the commits that are replayed ahead of it."""
        return self.follows and all(commit in done for loan in self.loans for commit in loan.commits)

    @property
    def commits_to_land(self) -> tuple[Commit, ...]:
        return self.commits if self.squashed is None else self.squashed

    @property
    def checked_by(self) -> tuple[Config, ...]:
        """The configs whose checks run, which under an override are none."""
        return self.configs if self.request.override is None else ()

    @property
    def lands_alone(self) -> bool:
        return self.changes_config or self.request.override is not None


class CheckSummary(Value):
    name: str
    reused: bool
    seconds: float | None


class Landed(Value):
    """The outcome for a branch whose work is on the default branch."""

    commit: str
    """Its last commit on the default branch, or that branch's tip if it had nothing new."""
    commits: int
    batch: int = 0
    """How many branches landed together. 0 means that its work was there already."""
    checks: tuple[CheckSummary, ...] = ()
    notices: tuple[str, ...] = ()
    resolved: tuple[ResolvedFile, ...] = ()
    left_out: bool = False
    """Whether the branch holds commits that neither landed now nor are on the default branch."""


class Declined(Value):
    """The outcome for a branch that was not landed: an error, in a form that can reach another process."""

    status: int
    code: ErrorCode
    message: str
    remediation: str
    details: list[str]
    fields: dict[str, object]
    retryable: bool

    @property
    def is_held(self) -> bool:
        """Whether the branch only waits for review, which is no failure."""
        return self.code == AWAITING_REVIEW

    @classmethod
    def from_error(cls, error: GitextError) -> Declined:
        shared = {name: as_data(getattr(error, name)) for name in cls.FIELDS if name != "status"}
        return cls(status=error.exit_status, **shared)

    def to_error(self) -> GitextError:
        kinds = (errors.Refusal, errors.UsageError, errors.NoAnswer, errors.EnvironmentFailure, errors.Bug)
        kind = next(kind for kind in kinds if kind.exit_status == self.status)
        return kind(**{name: value for name, value in vars(self).items() if name != "status"})
