"""Judges stored content: runs checks on it in a landing worktree, unless they have passed on it before.

Runs one command on a stored tree in a landing worktree, and records nothing.
"""

from __future__ import annotations

from gitext import parallel
from gitext.checks import inputs, jobs, landing_worktree, processes
from gitext.checks.passes import COMMITTED, STAGED, Passes
from gitext.checks.processes import Outcome, wait_for_slot
from gitext.checks.results import CheckResult, GateResult
from gitext.checks.slots import Slots, parallel_limit
from gitext.checks.worktree_setup import Copies
from gitext.git import trees
from gitext.project.config.model import CheckConfig, Config
from gitext.project.project import Project

__all__ = ["CheckResult", "Gate", "GateResult", "interrupt", "known_passes", "parallel_limit", "run_gate"]


def run_gate(project: Project, commit: str, config: Config, stage: str, *, landing: bool = False) -> GateResult:
    """Several threads may call this at once; each gets a landing worktree of its own."""
    gate = Gate(project, commit, config, checks_of(config, stage))
    return GateResult(commit=commit, results=gate.run(Slots(project, config, landing=landing)))


def known_passes(project: Project, commit: str, config: Config, stage: str) -> GateResult:
    """Runs nothing: a check with no reusable pass is unknown."""
    gate = Gate(project, commit, config, checks_of(config, stage))
    return GateResult(commit=commit, results=gate.known())


def interrupt() -> None:
    """Ends the gates in all threads with KeyboardInterrupt. Call it before waiting for them after Ctrl-C."""
    processes.interrupted.set()


def checks_of(config: Config, stage: str) -> list[str]:
    return [name for name, check in config.checks.items() if stage in check.stages]


class Gate:
    """Some checks, and the commit that they judge."""

    def __init__(
        self, project: Project, head: str, config: Config, names: list[str], *, reuse: bool = True, staged: str = ""
    ) -> None:
        """With `staged` they judge that tree, on top of the commit. Without `reuse` nothing of earlier runs is used."""
        self._project = project
        self._head = head
        self._tree = staged or project.repo.tree_of(head)
        self._config = config
        self._reuse = reuse
        self._inputs = inputs.trees(project, self._tree, names, config)
        self._copies = Copies(project, config)
        self._copied = self._copies.digest()
        self._passes = Passes(project, config, self._copied, STAGED if staged else COMMITTED, head)

    def known(self) -> tuple[CheckResult, ...]:
        return tuple(self._passes.find(name, tree, reuse=self._reuse) for name, tree in self._inputs.items())

    def run(self, slots: Slots) -> tuple[CheckResult, ...]:
        known = self.known()
        if all(result.passed for result in known):
            return known
        with slots:
            # Waiting before a worktree is claimed keeps their number near the cap.
            if not slots.hold(1):
                processes.wait_for_slot(self._project, slots)
            # Whoever held the slot may have checked the same content.
            known = self.known()
            pending = [result for result in known if not result.passed]
            fresh = {result.name: result for result in self._run(pending, slots)} if pending else {}
        return tuple(fresh.get(result.name, result) for result in known)

    def _run(self, pending: list[CheckResult], slots: Slots) -> list[CheckResult]:
        parallel.import_meanwhile("gitext.checks.jobs")
        with landing_worktree.claim(self._project, self._head) as worktree:
            failed_setup = worktree.prepare(self._tree, self._head, self._config, self._copies, afresh=not self._reuse)

            if failed_setup:
                return [jobs.concluded(result, failed_setup) for result in pending]
            as_planned = self._copies.digest() == self._copied
            results, used_git = jobs.run_checks(self._project, worktree.root, pending, self._config, slots)
            modified = worktree.modified()
        changed = {result.name: self._among_inputs(result.name, modified) for result in results}
        if as_planned:
            self._passes.record([result for result in results if not changed[result.name]], used_git)
        advice = "A check must leave tracked files alone: move such a command to `fix`."
        return [
            jobs.stale(result, changed[result.name], advice) if result.passed and changed[result.name] else result
            for result in results
        ]

    def _among_inputs(self, name: str, paths: list[str]) -> list[str]:
        if not paths:
            return []

        files = trees.list_tree(self._project.repo, self._tree)
        read = inputs.select(self._project, files, self._config.checks[name], self._config)
        return [path for path in paths if path in read]


# From 126 up, the shell reports a command that it could not start, or that a signal ended.
_FIRST_SHELL_STATUS = 126


def run_trial(project: Project, name: str, check: CheckConfig, tree: str, head: str, config: Config) -> Outcome:
    """After a failed setup the command has not run, so the outcome has no status."""
    with Slots(project, config, landing=False) as slots:
        wait_for_slot(project, slots)
        with landing_worktree.claim(project, head) as worktree:
            if failed_setup := worktree.prepare(tree, head, config, Copies(project, config)):
                return failed_setup.replace(status=None)
            return jobs.run_commands(project, worktree.root, [name], config.replace(checks={name: check}), slots)[name]


def failed_by_itself(outcome: Outcome) -> bool:
    """Whether the command ran to its end and said no, unlike a failed setup, a time-out or a missing program."""
    return outcome.status is not None and 0 < outcome.status < _FIRST_SHELL_STATUS
