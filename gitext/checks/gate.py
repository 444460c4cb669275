"""Judges stored content: runs checks on it in a landing worktree, unless they have passed on it before."""

from __future__ import annotations

from gitext.checks import ci_passes, clean_folder, holds, inputs, jobs, landing_worktree, processes
from gitext.checks.copies import Copies
from gitext.checks.pass_lookup import PassLookup
from gitext.checks.processes import Outcome, RunControl
from gitext.checks.results import UNKNOWN, CheckResult, GateResult
from gitext.checks.slots import Slots
from gitext.git import trees
from gitext.project.config.model import CheckConfig, Config, checks_of
from gitext.project.project import Project

# From 126 up, the shell reports a command that it could not start, or that a signal ended.
_FIRST_SHELL_STATUS = 126
_LEAVE_FILES_ALONE = "A check must leave tracked files alone: move such a command to `fix`."


def run_gate(
    project: Project,
    commit: str,
    config: Config,
    stage: str,
    *,
    landing: bool = False,
    control: RunControl | None = None,
) -> GateResult:
    """Runs a stage's checks on a commit. Several threads may call this at once; each gets its own landing worktree.

    With a control, the first failure ends the other checks, whose state stays unknown. So does that of a check which is
    for the forge's CI to run, unless it has passed there.
    """
    names = checks_of(config, stage)
    on_ci = ci_passes.select_on_ci(project, commit, config, names)
    gate = Gate(project, commit, config, [name for name in names if name not in on_ci], control=control)
    here = gate.run(Slots(project, config, landing=landing))
    results = {result.name: result for result in (*here, *ci_passes.find(project, commit, config, on_ci))}
    return GateResult(commit=commit, results=tuple(results[name] for name in names))


class Gate(PassLookup):
    """Runs those of a set of checks that have no pass for the content."""

    def __init__(
        self,
        project: Project,
        head: str,
        config: Config,
        names: list[str],
        *,
        reuse: bool = True,
        staged: str = "",
        control: RunControl | None = None,
    ) -> None:
        """Prepares to judge the commit `head`, or else the tree `staged` with that commit as HEAD.

        Without `reuse`, no pass and no kept folder of an earlier run is used.
        """
        super().__init__(project, head, config, names, reuse=reuse, staged=staged)
        self._control = control

    def run(self, slots: Slots) -> tuple[CheckResult, ...]:
        """Runs the checks that have no reusable pass, and returns the results of all."""
        return holds.repeat_if_preempted(self._project, lambda: self._run_once(slots))

    def _run_once(self, slots: Slots) -> tuple[CheckResult, ...]:
        known = self.known()
        if not self._list_pending(known):
            return known
        with slots:
            # Waiting before a worktree is claimed keeps their number near the cap.
            processes.wait_for_slot(self._project, slots, self._control)
            # Whoever held the slot may have checked the same content.
            known = self.known()
            pending = self._list_pending(known)
            if not pending:
                return known
            fresh = {result.name: result for result in self._run_in_worktree(pending, slots)}
        return tuple(fresh.get(result.name, result) for result in known)

    def run_again(self, slots: Slots, limit: float | None) -> list[CheckResult]:
        """Runs every check in a slot that the caller holds, even one that has passed.

        A run that is ended after `limit` seconds is not recorded, as the check's own timeout would have let it go on.
        """
        unknown = [self._passes.find(name, tree, reuse=False) for name, tree in self._inputs.items()]
        return self._run_in_worktree(unknown, slots, limit)

    def _list_pending(self, known: tuple[CheckResult, ...]) -> list[CheckResult]:
        """Returns the checks that have no pass, and tells the control."""
        pending = [result for result in known if not result.passed]
        if self._control:
            self._control.unfinished = frozenset(result.name for result in pending)
        return pending

    def _run_in_worktree(
        self, pending: list[CheckResult], slots: Slots, limit: float | None = None
    ) -> list[CheckResult]:
        """Runs the checks in a landing worktree, and records the results that hold for the content."""
        for result in pending:
            self._passes.note_conditions(result.name)
        with landing_worktree.claim(self._project, self._head) as worktree:
            failed_setup = worktree.prepare(
                self._tree, self._head, self._config, self._copies, afresh=not self._reuse, control=self._control
            )
            if failed_setup:
                return [jobs.mark_setup_failed(result, failed_setup) for result in pending]
            # Passes are filed under the `copy` files as they were at the start, and the user may have edited one since.
            copies_unchanged = self._copies.digest() == self._copies_digest
            results, used_git = jobs.run_checks(
                self._project, worktree.root, pending, self._config, slots, limit=limit, control=self._control
            )
            modified = worktree.modified()
            results = [clean_folder.explain_failure(self._project, worktree.root, result) for result in results]

        changed = {result.name: self._select_inputs(result.name, modified) for result in results}
        if self._control:
            self._control.raise_if_stopped()
        if copies_unchanged:
            ended = [result for result in results if result.state != UNKNOWN and not (limit and result.timed_out)]
            self._passes.record([result for result in ended if not changed[result.name]], used_git)
        return [_distrust_pass(result, changed[result.name]) for result in results]

    def _select_inputs(self, name: str, paths: list[str]) -> list[str]:
        """Returns those of the paths that the check reads."""
        if not paths:
            return []

        files = trees.list_tree(self._project.repo, self._tree)
        read = inputs.select(self._project, files, self._config.checks[name], self._config)
        return [path for path in paths if path in read]


def _distrust_pass(result: CheckResult, changed_inputs: list[str]) -> CheckResult:
    """Makes a pass stale if the run changed files that the check reads. A failure stays a failure."""
    if result.passed and changed_inputs:
        return jobs.mark_stale(result, changed_inputs, _LEAVE_FILES_ALONE)
    return result


def run_trial(project: Project, name: str, check: CheckConfig, tree: str, head: str, config: Config) -> Outcome:
    """Runs one command on a stored tree in a landing worktree, and records nothing.

    After a failed setup the command has not run, so the outcome has no status.
    """

    def attempt() -> Outcome:
        with Slots(project, config, landing=False) as slots:
            processes.wait_for_slot(project, slots)
            with landing_worktree.claim(project, head) as worktree:
                if failed_setup := worktree.prepare(tree, head, config, Copies(project, config)):
                    return failed_setup.replace(status=None)
                trial_config = config.replace(checks={name: check})
                return jobs.run_commands(project, worktree.root, [name], trial_config, slots)[name]

    return holds.repeat_if_preempted(project, attempt)


def failed_by_itself(outcome: Outcome) -> bool:
    """Tells whether the command ran to its end and said no, unlike a failed setup, a time-out or a missing program."""
    return outcome.status is not None and 0 < outcome.status < _FIRST_SHELL_STATUS
