"""Runs the finish-stage checks on candidate tips, several at once, and says who is to blame for a failure."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from gitext.checks import gate
from gitext.checks.gate import GateResult
from gitext.checks.processes import RunControl
from gitext.errors import GitextError, Refusal
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.workflow.landing.request import AdmittedRequest


class Checker:
    """Checks the commits of one batch. It remembers failures as well as passes, so it must not outlive the batch."""

    def __init__(self, project: Project, configs: Sequence[Config]) -> None:
        self._project = project
        self._configs = configs
        self._control = RunControl()
        self._passes: dict[str, GateResult] = {}
        self._failures: dict[str, GateResult] = {}
        overlap = all(config.checks[name].concurrent for config in configs for name in gate.checks_of(config, "finish"))
        self.width = gate.parallel_limit(configs[0]) if configs and overlap else 1

    def check(self, commit: str) -> GateResult:
        """Runs the checks on a commit, unless this batch already knows their result."""
        tree = self._project.repo.tree_of(commit)
        result = self._passes.get(commit) or self._failures.get(tree) or self._run(commit)
        # Only the gate knows whether a pass holds for another commit with the same tree.
        if result.passed:
            self._passes[commit] = result
        else:
            self._failures[tree] = result
        return result

    def check_each(self, commits: Sequence[str]) -> list[bool]:
        """Checks up to `width` commits at a time, and says of each whether it passed."""
        with ThreadPoolExecutor(self.width) as pool:
            try:
                return [result.passed for result in pool.map(self.check, commits)]
            except KeyboardInterrupt:
                self._control.stop()
                raise

    def is_to_blame(self, admitted: AdmittedRequest) -> bool:
        """Says whether a branch that fails by itself brought the failure, and did not find it on the default branch."""
        return admitted.changes_config or self.check(admitted.default_tip).passed

    def blame(self, admitted: AdmittedRequest, commit: str) -> GitextError:
        """Builds the error for a branch that broke a check at `commit`."""
        request = admitted.request
        place = f"In {shell_word(request.path)}, fix" if request.path else "Fix"
        remediation = f"{place} that, commit, and run: git repo worktree finish"
        if len(admitted.configs) > 1:
            remediation += " (a person can waive the old config's checks with --accept-config)"
        error = self.check(commit).error(f"{request.branch} was not landed", remediation)
        return error.with_fields(branch=request.branch)

    def blame_default_branch(self, admitted: AdmittedRequest) -> GitextError:
        """Builds the error for a branch that cannot land because the default branch fails already."""
        result = self.check(admitted.default_tip)
        fault = "fails here too" if any(check.lacks_program for check in result.results) else "itself is broken"
        what = f"{admitted.request.branch} was not landed, because {self._project.default_branch} {fault}"
        error = result.error(what, "A branch that repairs it will land: git repo worktree add repair")
        if isinstance(error, Refusal):
            error = error.replace(code="DEFAULT_BRANCH_FAILING")
        return error.with_fields(branch=admitted.request.branch)

    def _run(self, commit: str) -> GateResult:
        """Runs the checks of each config in turn, and stops at the first config that fails."""
        combined = GateResult(commit=commit, results=())
        for config in self._configs:
            result = gate.run_gate(self._project, commit, config, "finish", landing=True, control=self._control)
            combined = combined.replace(results=(*combined.results, *result.results))
            if not result.passed:
                break
        return combined
