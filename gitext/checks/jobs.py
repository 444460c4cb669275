"""Turns checks into jobs, and runs them in a given worktree."""

from __future__ import annotations

from gitext.checks import installs, location, running, turns, variables
from gitext.checks.environment import Surroundings
from gitext.checks.results import FAILED, PASSED, STALE, CheckResult
from gitext.text import some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitext.checks.slots import Slots
    from gitext.config.checks import CheckConfig
    from gitext.config.model import Config
    from gitext.project import Project


def run_checks(
    project: Project, root: str, pending: Sequence[CheckResult], config: Config, slots: Slots
) -> tuple[list[CheckResult], set[str]]:
    """Gives the results, and the names of the checks that ran git."""
    outcomes = run_commands(project, root, [result.name for result in pending], config, slots)
    used_git = {name for name, outcome in outcomes.items() if outcome.used_git}
    for name, outcome in outcomes.items():
        if form := config.checks[name].format:
            from gitext.checks import linting

            outcomes[name] = linting.judged(project, name, form, root, outcome)
    return [concluded(result, outcomes[result.name]) for result in pending], used_git


def run_commands(
    project: Project, root: str, names: Sequence[str], config: Config, slots: Slots
) -> dict[str, running.Outcome]:
    """Every check that gitext runs goes through here."""
    surroundings = Surroundings(project, root)
    checks = {name: config.checks[name] for name in names}
    found = installs.reachable(
        root, surroundings.environment(config.pass_env), [check.run for check in checks.values()]
    )
    installs.refuse_other_checkouts(found, surroundings)
    jobs = [
        running.Job(
            name=name,
            command=check.run,
            root=root,
            environment=surroundings.environment(variables.pass_env(config, name)),
            timeout=check.timeout,
            prints_report=bool(check.format),
            turn=None if check.concurrent else turns.Turn(project, name, _rank(project, root, check, slots)),
        )
        for name, check in checks.items()
    ]
    return _run_in_scopes(project, jobs, config, slots)


def _rank(project: Project, root: str, check: CheckConfig, slots: Slots) -> int:
    if slots.landing:
        return turns.LANDING
    return turns.GATE if check.trust_in_place or location.is_landing_worktree(project, root) else turns.IN_PLACE


def _run_in_scopes(
    project: Project, jobs: list[running.Job], config: Config, slots: Slots
) -> dict[str, running.Outcome]:
    if not any(config.checks[job.name].env for job in jobs):
        return running.run(project, jobs, slots)
    from gitext.checks import scoped

    ready, failed = scoped.prepare(project, jobs, config)
    return failed | running.run(project, ready, slots)


def concluded(result: CheckResult, outcome: running.Outcome) -> CheckResult:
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
