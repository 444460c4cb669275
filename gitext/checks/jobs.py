"""Turns checks into jobs, and runs them in a given worktree."""

from __future__ import annotations

from gitext.checks import installs, running
from gitext.checks.environment import Surroundings
from gitext.checks.results import FAILED, PASSED, STALE, CheckResult
from gitext.text import some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitext.checks.slots import Slots
    from gitext.config.model import Config
    from gitext.project import Project


def run_checks(
    project: Project, root: str, pending: Sequence[CheckResult], config: Config, slots: Slots
) -> list[CheckResult]:
    outcomes = run_commands(project, root, [result.name for result in pending], config, slots)
    for name, outcome in outcomes.items():
        if form := config.checks[name].format:
            from gitext.checks import linting

            outcomes[name] = linting.judged(project, name, form, root, outcome)
    return [concluded(result, outcomes[result.name]) for result in pending]


def run_commands(
    project: Project, root: str, names: Sequence[str], config: Config, slots: Slots
) -> dict[str, running.Outcome]:
    """Every check that gitext runs goes through here."""
    surroundings = Surroundings(project, root)
    environment = surroundings.environment()
    checks = {name: config.checks[name] for name in names}
    found = installs.reachable(root, environment, [check.run for check in checks.values()])
    installs.refuse_other_checkouts(found, surroundings)
    jobs = [
        running.Job(
            name=name,
            command=check.run,
            root=root,
            environment=environment,
            timeout=check.timeout,
            prints_report=bool(check.format),
        )
        for name, check in checks.items()
    ]
    return _run_in_scopes(project, jobs, config, slots)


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
