"""Runs the finish-stage checks on a candidate tip, and words the refusal when they fail."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.checks import ci_passes, gate
from gitext.checks.processes import RunControl
from gitext.checks.results import GateResult
from gitext.errors import GitextError, Refusal
from gitext.project import targets
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.workflow.landing import ci_checks
from gitext.workflow.landing.request import AdmittedRequest


def run_checks(
    project: Project,
    commit: str,
    configs: Sequence[Config],
    control: RunControl | None = None,
    *,
    asks_ci: bool = False,
) -> tuple[GateResult, Config | None]:
    """Runs the checks of each config in turn. It stops at the first config that fails, and returns that too.

    Without `asks_ci`, the checks that are for CI are left out, as a pull request's own CI will run them.
    """
    combined = GateResult(commit=commit, results=())
    for config in configs:
        if asks_ci:
            found = ci_checks.run_gate(project, commit, config, landing=True, control=control)
        else:
            found = gate.run_gate(project, commit, config, "finish", landing=True, control=control)
            awaited = ci_passes.list_awaited(project, found, config)
            found = found.replace(results=tuple(result for result in found.results if result.name not in awaited))
        combined = combined.replace(results=(*combined.results, *found.results))
        if not found.passed:
            return combined, config
    return combined, None


def blame_branch(failed: GateResult, admitted: AdmittedRequest) -> GitextError:
    """Builds the error for a branch that broke a check."""
    request = admitted.request
    place = f"In {shell_word(request.path)}, fix" if request.path else "Fix"
    remediation = f"{place} that, commit, and run: git repo worktree finish"
    if len(admitted.configs) > 1:
        remediation += " (a person can waive the old config's checks with --accept-config)"
    return failed.error(f"{request.branch} was not landed", remediation).with_fields(branch=request.branch)


def blame_default_branch(failed: GateResult, admitted: AdmittedRequest, default_branch: str) -> GitextError:
    """Builds the error for a branch that cannot land because the default branch fails already."""
    fault = "fails here too" if any(check.lacks_program for check in failed.results) else "itself is broken"
    what = f"{admitted.request.branch} was not landed, because {default_branch} {fault}"
    label = admitted.request.label
    repair = targets.spell_add("repair", label.onto if label else None)
    error = failed.error(what, f"A branch that repairs it will land: {repair}")
    if isinstance(error, Refusal):
        error = error.replace(code="DEFAULT_BRANCH_FAILING")
    return error.with_fields(branch=admitted.request.branch)
