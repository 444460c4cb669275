"""Turns checks into jobs, and runs them in a given worktree."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.checks import editable_installs, lint_results, location, processes, sealed_values, variables
from gitext.checks.environment import Surroundings
from gitext.checks.processes import Job, Outcome
from gitext.checks.results import FAILED, PASSED, STALE, CheckResult
from gitext.checks.slots import GATE, IN_PLACE, LANDING, Slots, Turn
from gitext.project.config.model import CheckConfig, Config
from gitext.project.project import Project
from gitext.text import some


def run_checks(
    project: Project, root: str, pending: Sequence[CheckResult], config: Config, slots: Slots
) -> tuple[list[CheckResult], set[str]]:
    """Runs the pending checks in `root`. Returns their results, and the names of those that ran git there."""
    outcomes = run_commands(project, root, [result.name for result in pending], config, slots)
    used_git = {name for name, outcome in outcomes.items() if outcome.used_git}
    for name, outcome in outcomes.items():
        if report_format := config.checks[name].format:
            outcomes[name] = lint_results.judge_report(project, name, report_format, root, outcome)
    return [apply_outcome(result, outcomes[result.name]) for result in pending], used_git


def run_commands(project: Project, root: str, names: Sequence[str], config: Config, slots: Slots) -> dict[str, Outcome]:
    """Runs the named checks' commands, and returns how each ended. Every check that gitext runs goes through here."""
    surroundings = Surroundings(project, root)
    checks = {name: config.checks[name] for name in names}
    commands = [check.run for check in checks.values()]
    installs = editable_installs.find_reachable(root, surroundings.environment(config.pass_env), commands)
    editable_installs.refuse_other_checkouts(installs, surroundings)
    jobs = [
        Job(
            name=name,
            command=check.run,
            root=root,
            environment=surroundings.environment(variables.pass_env(config, name)),
            timeout=check.timeout,
            prints_report=bool(check.format),
            turn=None if check.concurrent else Turn(project, name, _choose_rank(project, root, check, slots)),
        )
        for name, check in checks.items()
    ]
    ready, not_started = sealed_values.add_to_jobs(project, jobs, config)
    return not_started | processes.run(project, ready, slots)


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


def mark_stale(result: CheckResult, changed: Sequence[str], advice: str) -> CheckResult:
    """Returns the result as stale, because these paths changed while the check ran."""
    return result.replace(state=STALE, reason=f"{some(changed)} changed while {result.name} ran. {advice}")


def _choose_rank(project: Project, root: str, check: CheckConfig, slots: Slots) -> int:
    """Returns this run's priority when several wait for the same check's turn."""
    if slots.landing:
        return LANDING
    return GATE if check.trust_in_place or location.is_landing_worktree(project, root) else IN_PLACE
