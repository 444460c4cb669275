"""Works out which approvals a branch lacks before it may land. `verify` decides whose verdicts count."""

from __future__ import annotations

import itertools

from gitext.gates.verify import verdicts
from gitext.gates.verify.span import Span
from gitext.git import equivalent_commits, history
from gitext.git.history import Commit
from gitext.project import review_holds
from gitext.project.project import Project
from gitext.value import Value
from gitext.workflow.landing import outcomes
from gitext.workflow.landing.request import AdmittedRequest


class Review(Value):
    """How the review of a branch stands."""

    unreviewed: tuple[str, ...] = ()
    """The commits that would land without the approval that the config requires."""
    waits_for: tuple[str, ...] = ()
    """The held branches whose commits it has."""
    rejections: tuple[str, ...] = ()
    """The ids of the rejections that stand."""
    is_answered: bool = True
    """Whether it has a change to show for those."""

    @property
    def calls_for_hold(self) -> bool:
        """Whether the branch must wait for a reviewer.

        A rejected branch is held only once it has a new change to show the reviewer.
        """
        return bool(self.unreviewed and self.is_answered) if self.rejections else self.is_incomplete

    @property
    def is_incomplete(self) -> bool:
        return bool(self.unreviewed or self.waits_for)


def list_own_commits(admitted: AdmittedRequest) -> list[Commit]:
    borrowed = {commit for loan in admitted.loans for commit in loan.commits}
    return [commit for commit in admitted.commits if commit.id not in borrowed]


def assess(project: Project, admitted: AdmittedRequest) -> Review:
    """Assesses the branch by its target's config. It costs nothing where that asks for no verdicts."""
    request = admitted.request
    if not admitted.commits or request.override is not None or admitted.configs[0].verify.verdicts == "off":
        return Review()
    own = list_own_commits(admitted)
    waits_for = tuple(loan.name for loan in admitted.loans if review_holds.find(project, loan.name))
    if not own:
        return Review(waits_for=waits_for)

    span = Span(project, admitted.default_tip, request.tip, admitted.configs[0], [*own, *(admitted.squashed or ())])
    landing = {commit.id for commit in admitted.commits_to_land}
    lacking = [finding.commit for finding in verdicts.require_approvals(span) if finding.missing]
    rejections = verdicts.list_rejections(span)
    rejected = {commit.id for commit, _record in rejections}
    for squashed in admitted.squashed or ():
        if squashed.id not in {*lacking, *rejected} and verdicts.hides_self_approval(span, squashed, own):
            lacking.append(squashed.id)
    return Review(
        unreviewed=tuple(commit for commit in lacking if commit in landing),
        waits_for=waits_for,
        rejections=tuple(record.id for _commit, record in rejections),
        is_answered=not rejected or _has_new_change(project, admitted, rejected),
    )


def _has_new_change(project: Project, admitted: AdmittedRequest, rejected: set[str]) -> bool:
    """Says whether a change follows the rejected commits that the branch did not have when it was refused for them.

    Dates cannot tell: clocks differ between clones, and a rebase or an amended message renews them.
    """
    repo, own = project.repo, list_own_commits(admitted)
    later = list(itertools.takewhile(lambda commit: commit.id not in rejected, reversed(own)))
    refused = outcomes.find_rejected_tip(project, admitted.request.branch)
    shown = history.commits(repo, [refused], [admitted.default_tip]) if refused and repo.find(refused) else []
    changes, known = (set(equivalent_commits.change_ids(repo, commits).values()) for commits in (later, shown))
    return not changes <= known
