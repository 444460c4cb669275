"""Words the scheduler's refusals for the branches that get them."""

from __future__ import annotations

from gitext.errors import GitextError, NoAnswer, Refusal
from gitext.text import shell_word
from gitext.workflow.lander.model import Refuse
from gitext.workflow.lander.runs import Evidence
from gitext.workflow.landing.request import AdmittedRequest


def build_error(refuse: Refuse, evidence: Evidence, admitted: AdmittedRequest, default_branch: str) -> GitextError:
    if evidence.error:
        return evidence.error
    if refuse.cause == "default branch":
        error = _blame_default_branch(evidence, admitted, default_branch)
    elif refuse.cause == "flaky":
        error = _blame_nobody(evidence, admitted, default_branch)
    else:
        error = _blame_branch(evidence, admitted, is_unsteady=refuse.cause == "unsteady")
    return error.with_fields(branch=admitted.request.branch)


def _blame_branch(evidence: Evidence, admitted: AdmittedRequest, *, is_unsteady: bool) -> GitextError:
    request = admitted.request
    place = f"In {shell_word(request.path)}, fix" if request.path else "Fix"
    remediation = f"{place} that, commit, and run: git repo worktree finish"
    if len(admitted.configs) > 1:
        remediation += " (a person can waive the old config's checks with --accept-config)"
    error = evidence.checks.error(f"{request.branch} was not landed", remediation)
    if not is_unsteady:
        return error
    return error.replace(message=f"{error.message} It fails some of the time with this branch, and never without it.")


def _blame_default_branch(evidence: Evidence, admitted: AdmittedRequest, default_branch: str) -> GitextError:
    fault = "fails here too" if any(check.lacks_program for check in evidence.checks.results) else "itself is broken"
    what = f"{admitted.request.branch} was not landed, because {default_branch} {fault}"
    error = evidence.checks.error(what, "A branch that repairs it will land: git repo worktree add repair")
    return error.replace(code="DEFAULT_BRANCH_FAILING") if isinstance(error, Refusal) else error


def _blame_nobody(evidence: Evidence, admitted: AdmittedRequest, default_branch: str) -> GitextError:
    failure = evidence.checks.error(f"{admitted.request.branch} was not landed", "")
    return NoAnswer(
        "CHECK_FLAKY",
        f"{failure.message} It is flaky on {default_branch} too, so this branch is not to blame.",
        details=list(failure.details),
        fields=dict(failure.fields),
        remediation="Mend the flaky tests, or run the same command again. To list them: git repo queue stats",
        retryable=True,
    )
