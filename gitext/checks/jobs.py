"""Turns checks into jobs, and runs them in a given worktree."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.checks import editable_installs, lint_results, location, processes, variables
from gitext.checks.environment import Surroundings
from gitext.checks.results import FAILED, PASSED, STALE, CheckResult
from gitext.checks.slots import GATE, IN_PLACE, LANDING, Slots, Turn
from gitext.project.config.model import CheckConfig, Config
from gitext.project.project import Project
from gitext.text import some


def run_checks(
    project: Project, root: str, pending: Sequence[CheckResult], config: Config, slots: Slots
) -> tuple[list[CheckResult], set[str]]:
    """Gives the results, and the names of the checks that ran git."""
    outcomes = run_commands(project, root, [result.name for result in pending], config, slots)
    used_git = {name for name, outcome in outcomes.items() if outcome.used_git}
    for name, outcome in outcomes.items():
        if form := config.checks[name].format:
            outcomes[name] = lint_results.judged(project, name, form, root, outcome)
    return [concluded(result, outcomes[result.name]) for result in pending], used_git


def run_commands(
    project: Project, root: str, names: Sequence[str], config: Config, slots: Slots
) -> dict[str, processes.Outcome]:
    """Every check that gitext runs goes through here."""
    surroundings = Surroundings(project, root)
    checks = {name: config.checks[name] for name in names}
    found = editable_installs.reachable(
        root, surroundings.environment(config.pass_env), [check.run for check in checks.values()]
    )
    editable_installs.refuse_other_checkouts(found, surroundings)
    jobs = [
        processes.Job(
            name=name,
            command=check.run,
            root=root,
            environment=surroundings.environment(variables.pass_env(config, name)),
            timeout=check.timeout,
            prints_report=bool(check.format),
            turn=None if check.concurrent else Turn(project, name, _rank(project, root, check, slots)),
        )
        for name, check in checks.items()
    ]
    return _run_in_scopes(project, jobs, config, slots)


def _rank(project: Project, root: str, check: CheckConfig, slots: Slots) -> int:
    if slots.landing:
        return LANDING
    return GATE if check.trust_in_place or location.is_landing_worktree(project, root) else IN_PLACE


def _run_in_scopes(
    project: Project, jobs: list[processes.Job], config: Config, slots: Slots
) -> dict[str, processes.Outcome]:
    if not any(config.checks[job.name].env for job in jobs):
        return processes.run(project, jobs, slots)
    from gitext.checks import sealed_values

    ready, failed = sealed_values.prepare(project, jobs, config)
    return failed | processes.run(project, ready, slots)


def concluded(result: CheckResult, outcome: processes.Outcome) -> CheckResult:
    return result.replace(
        state=FAILED if outcome.fault else PASSED,
        seconds=outcome.seconds,
        log=outcome.log,
        tail=outcome.tail,
        reason=outcome.fault,
        exit_status=outcome.status,
    )


def stale(result: CheckResult, changed: Sequence[str], advice: str) -> CheckResult:
    return result.replace(state=STALE, reason=f"{some(changed)} changed while {result.name} ran. {advice}")
