"""Runs the finish-stage checks on candidate tips, several at once."""

from __future__ import annotations

from gitext.checks import gate
from gitext.checks.gate import GateResult
from gitext.config.model import Config
from gitext.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Checker:
    """Remembers failures too, but only for one batch."""

    def __init__(self, project: Project, configs: Sequence[Config]) -> None:
        self._project = project
        self._configs = configs
        self._results: dict[str, GateResult] = {}
        self.width = gate.parallel_limit(configs[0]) if configs else 1

    def result(self, commit: str) -> GateResult:
        tree = self._project.repo.tree_of(commit)
        if tree not in self._results:
            self._results[tree] = self._run(commit)
        return self._results[tree]

    def passes(self, commits: Sequence[str]) -> list[bool]:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(self.width) as pool:
            try:
                return [result.passed for result in pool.map(self.result, commits)]
            except KeyboardInterrupt:
                gate.interrupt()
                raise

    def _run(self, commit: str) -> GateResult:
        combined = GateResult(commit=commit, results=())
        for config in self._configs:
            result = gate.run_gate(self._project, commit, config, "finish", landing=True)
            combined = combined.replace(results=(*combined.results, *result.results))
            if not result.passed:
                break
        return combined
