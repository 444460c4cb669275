"""Runs the finish-stage checks on a candidate tip, and words the refusal when they fail."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.checks import ci_passes, gate
from gitext.checks.processes import RunControl
from gitext.checks.results import PROVIDE_MISSING, GateResult
from gitext.errors import GitextError, Refusal
from gitext.project import targets
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.workflow.landing import ci_checks, config_repair
from gitext.workflow.landing.request import AdmittedRequest, spell_finish


def run_checks(
    project: Project,
    commit: str,
    configs: Sequence[Config],
    control: RunControl | None = None,
    *,
    asks_ci: bool = False,
    base: str | None = None,
) -> tuple[GateResult, Config | None]:
    """Runs the checks of each config in turn. It stops at the first config that fails, and returns that too.

    Without `asks_ci`, the checks that are for CI are left out, as a pull request's own CI will run them.
    `base` is the commit that the branch lands on, if that is not the tip of the local default branch.
    """
    combined = GateResult(commit=commit, results=())
    for config in configs:
        found = _run_config(project, commit, config, control, asks_ci)
        remaining = config
        while not found.passed and config != configs[-1] and (base := base or project.default_tip()):
            repaired = config_repair.list_repaired(project, found, base, remaining, configs[-1], control)
            if not repaired:
                break
            checks = {name: check for name, check in remaining.checks.items() if name not in repaired}
            remaining = remaining.replace(checks=checks)
            found = _run_config(project, commit, remaining, control, asks_ci)
        combined = combined.replace(results=(*combined.results, *found.results))
        if not found.passed:
            return combined, config
    return combined, None


def _run_config(project: Project, commit: str, config: Config, control: RunControl | None, asks_ci: bool) -> GateResult:
    if asks_ci:
        return ci_checks.run_gate(project, commit, config, landing=True, control=control)
    found = gate.run_gate(project, commit, config, "finish", landing=True, control=control)
    awaited = ci_passes.list_awaited(project, found, config)
    return found.replace(results=tuple(result for result in found.results if result.name not in awaited))


def blame_branch(failed: GateResult, admitted: AdmittedRequest, config: Config | None) -> GitextError:
    """Builds the error for a branch that broke a check of this config."""
    request = admitted.request
    place = f"In {shell_word(request.path)}, fix" if request.path else "Fix"
    error = failed.error(f"{request.branch} was not landed", f"{place} that, commit, and run: git repo worktree finish")
    if len(admitted.configs) > 1 and config != admitted.configs[-1]:
        error = error.replace(
            message=f"{error.message} That was under the old config, which a branch that changes it must pass too.",
            remediation="If the branch is at fault, fix it and finish again. If the old config is, a person can "
            f"replace it, on record, with: {spell_finish(request)} --accept-config",
        )
    return error.with_fields(branch=request.branch)


def blame_default_branch(failed: GateResult, admitted: AdmittedRequest, default_branch: str) -> GitextError:
    """Builds the error for a branch that cannot land because the default branch fails already."""
    label = admitted.request.label
    add = targets.spell_add("repair", label.onto if label else None)
    is_about_folder = any(check.points_to_clean_folder for check in failed.results)
    if is_about_folder:
        fault = "fails too in the clean folder where checks run"
    else:
        fault = "fails here too" if any(check.cannot_work_clean for check in failed.results) else "itself is broken"
    what = f"{admitted.request.branch} was not landed, because {default_branch} {fault}"
    error = failed.error(what, f"A branch that repairs it will land: {add}")
    if is_about_folder:
        error = error.replace(remediation=f"In a new worktree, {PROVIDE_MISSING}. Finish that one first: {add}")
    if isinstance(error, Refusal):
        error = error.replace(code="DEFAULT_BRANCH_FAILING")
    return error.with_fields(branch=admitted.request.branch)
