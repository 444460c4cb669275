"""Words the scheduler's refusals for the branches that get them."""

from __future__ import annotations

from gitext.errors import GitextError, NoAnswer, Refusal
from gitext.workflow.lander.model import Refuse
from gitext.workflow.lander.runs import Evidence
from gitext.workflow.landing import finish_checks
from gitext.workflow.landing.request import AdmittedRequest


def build_error(refuse: Refuse, evidence: Evidence, admitted: AdmittedRequest, default_branch: str) -> GitextError:
    if evidence.error:
        return evidence.error
    if refuse.cause == "default branch":
        return finish_checks.blame_default_branch(evidence.checks, admitted, default_branch)
    error = finish_checks.blame_branch(evidence.checks, admitted, evidence.config)
    if refuse.cause == "flaky":
        return _blame_nobody(error, default_branch)
    if refuse.cause == "unsteady":
        return error.replace(message=f"{error.message} It fails some of the time with this branch, never without it.")
    return error


def build_unjudged_error(evidence: Evidence, admitted: AdmittedRequest, default_branch: str) -> GitextError:
    """Builds the error for a branch whose candidate got no verdict from the forge's CI."""
    assert evidence.error
    error, branch = evidence.error, admitted.request.branch
    if evidence.held_back:
        cause = "it may not be pushed for CI to check"
    elif evidence.held_back is not None:
        cause = f"CI would also get the unpushed commits of {default_branch}, and those may not be pushed"
    elif isinstance(error, Refusal):
        cause = "its push for CI to check was refused"
    else:
        cause = "CI gave no verdict, which says nothing against the branch"
    return error.replace(message=f"{branch} was not landed: {cause}. {error.message}").with_fields(branch=branch)


def _blame_nobody(failure: GitextError, default_branch: str) -> GitextError:
    return NoAnswer(
        "CHECK_FLAKY",
        f"{failure.message} It is flaky on {default_branch} too, so this branch is not to blame.",
        details=list(failure.details),
        fields=dict(failure.fields),
        remediation="Mend the flaky tests, or run the same command again. To list them: git repo queue stats",
        retryable=True,
    )
