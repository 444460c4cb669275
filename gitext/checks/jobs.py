"""Turns checks into jobs, and runs them in a given worktree."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitext.checks import (
    catalogue,
    durations,
    editable_installs,
    failed_tests,
    lint_results,
    location,
    processes,
    sealed_values,
    variables,
)
from gitext.checks.environment import Surroundings
from gitext.checks.holds import GATE, IN_PLACE, LANDING
from gitext.checks.processes import Job, Outcome, RunControl
from gitext.checks.results import FAILED, PASSED, STALE, CheckResult
from gitext.checks.slots import Slots, Turn
from gitext.project.config.model import CheckConfig, Config
from gitext.project.project import Project
from gitext.text import some

# A check that has never passed here goes after the quick ones, and before the slow ones.
_ASSUMED_SECONDS = 5.0


def run_checks(
    project: Project,
    root: str,
    pending: Sequence[CheckResult],
    config: Config,
    slots: Slots,
    *,
    limit: float | None = None,
    control: RunControl | None = None,
) -> tuple[list[CheckResult], set[str]]:
    """Runs the pending checks in `root`. Returns their results, and the names of those that ran git there.

    With a control, the first failure ends the other checks, whose state stays unknown.
    """
    results = {result.name: result for result in pending}

    def take_outcome(name: str, outcome: Outcome) -> bool:
        results[name] = _judge_outcome(project, root, config.checks[name], results[name], outcome)
        if results[name].passed and outcome.cases and _wants_catalogue(project, name, config.checks[name], slots):
            catalogue.record(project, name, root, config.checks[name].run, outcome.cases)
        if control and control.unfinished:
            control.unfinished -= {name}
        return control is None or results[name].passed

    outcomes = run_commands(
        project, root, list(results), config, slots, limit=limit, control=control, may_go_on=take_outcome
    )
    return list(results.values()), {name for name, outcome in outcomes.items() if outcome.used_git}


def run_commands(
    project: Project,
    root: str,
    names: Sequence[str],
    config: Config,
    slots: Slots,
    *,
    arguments: tuple[str, ...] = (),
    limit: float | None = None,
    control: RunControl | None = None,
    may_go_on: Callable[[str, Outcome], bool] | None = None,
) -> dict[str, Outcome]:
    """Runs the named checks' commands, quick ones first, and returns how each ended. Every check goes through here.

    `arguments` are the names of tests to run, and `limit` takes the place of each check's timeout.
    """
    surroundings = Surroundings(project, root)
    checks = {name: config.checks[name] for name in sorted(names, key=lambda name: _estimate_seconds(project, name))}
    commands = [check.run for check in checks.values()]
    installs = editable_installs.find_reachable(root, surroundings.environment(config.pass_env), commands)
    editable_installs.refuse_other_checkouts(installs, surroundings)
    jobs = [
        Job(
            name=name,
            command=check.run,
            root=root,
            environment=surroundings.environment(variables.pass_env(config, name)),
            timeout=limit or check.timeout,
            arguments=arguments,
            reads_junit="always" if arguments or _wants_catalogue(project, name, check, slots) else "on failure",
            prints_report=bool(check.format),
            turn=Turn(project, name, _choose_rank(project, root, check, slots), concurrent=check.concurrent),
        )
        for name, check in checks.items()
    ]
    ready, not_started = sealed_values.add_to_jobs(project, jobs, config)
    for name, outcome in not_started.items():
        if may_go_on and not may_go_on(name, outcome):
            return not_started
    return not_started | processes.run(project, ready, slots, control, may_go_on)


def build_fix_jobs(project: Project, root: str, config: Config, names: Sequence[str]) -> list[Job]:
    """Returns a job for each of the named checks that has a `fix`."""
    surroundings = Surroundings(project, root)
    checks = {name: config.checks[name] for name in names}
    return [
        Job(
            name=f"{name}.fix",
            command=check.fix,
            root=root,
            environment=surroundings.environment(variables.pass_env(config, name)),
            timeout=check.timeout,
        )
        for name, check in checks.items()
        if check.fix
    ]


def apply_outcome(result: CheckResult, outcome: Outcome) -> CheckResult:
    """Returns the result as passed or failed, by how its job ended."""
    return result.replace(
        state=FAILED if outcome.fault else PASSED,
        seconds=outcome.seconds,
        log=outcome.log,
        tail=outcome.tail,
        reason=outcome.fault,
        exit_status=outcome.status,
        timed_out=outcome.timed_out,
    )


def mark_setup_failed(result: CheckResult, setup: Outcome) -> CheckResult:
    """Returns the result of a check that did not run, because setup ended like this."""
    return apply_outcome(result, setup).replace(setup_failed=True)


def mark_stale(result: CheckResult, changed: Sequence[str], advice: str) -> CheckResult:
    """Returns the result as stale, because these paths changed while the check ran."""
    return result.replace(state=STALE, reason=f"{some(changed)} changed while {result.name} ran. {advice}")


def _judge_outcome(
    project: Project, root: str, check: CheckConfig, result: CheckResult, outcome: Outcome
) -> CheckResult:
    """Returns a check's result, by its exit status or its lint findings, with the names of the tests that failed."""
    if check.format:
        outcome = lint_results.judge_report(project, result.name, check.format, root, outcome)
    tests = failed_tests.name_failures(project, root, check.run, outcome.cases) if outcome.fault else ()
    return apply_outcome(result, outcome).replace(failed_tests=tests)


def _wants_catalogue(project: Project, name: str, check: CheckConfig, slots: Slots) -> bool:
    """Tells whether this run should list its tests, from which later landings pick the likeliest to fail."""
    return slots.landing and bool(check.retest) and not catalogue.is_fresh(project, name)


def _estimate_seconds(project: Project, name: str) -> float:
    usual = durations.usual_seconds(project, name)
    return _ASSUMED_SECONDS if usual is None else usual


def _choose_rank(project: Project, root: str, check: CheckConfig, slots: Slots) -> int:
    """Returns this run's priority when several wait for the same check's turn."""
    if slots.landing:
        return LANDING
    return GATE if check.trust_in_place or location.is_landing_worktree(root) else IN_PLACE
