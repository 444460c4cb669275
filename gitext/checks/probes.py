"""Runs one check, or a few of its tests, on a commit, to help find out which branch broke it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from gitext.checks import durations, failed_tests, holds, inputs, jobs, landing_worktree, processes
from gitext.checks.copies import Copies
from gitext.checks.gate import Gate
from gitext.checks.processes import RunControl
from gitext.checks.results import CheckResult
from gitext.checks.slots import Slots
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.value import Value


class Probe(Value):
    """What a probe found. One that "overran" was ended at its limit, and a "void" one proves nothing."""

    verdict: Literal["passed", "failed", "timed out", "overran", "void"]
    result: CheckResult


def run_probe(
    project: Project,
    commit: str,
    config: Config,
    name: str,
    *,
    tests: Sequence[str] = (),
    limit: float | None = None,
    control: RunControl,
) -> Probe:
    """Runs the check in a landing worktree at a landing's priority, whether or not it has passed before.

    With `tests` it runs `retest` on them, and records no result. `limit` is the seconds after which it gives up.
    """
    if limit is not None and limit >= config.checks[name].timeout:
        limit = None
    control.unfinished = frozenset([name])

    def attempt() -> Probe:
        with Slots(project, config, landing=True) as slots:
            processes.wait_for_slot(project, slots, control)
            if tests:
                return _run_retest(project, commit, config, name, tests, slots, limit, control)
            (result,) = Gate(project, commit, config, [name], control=control).run_again(slots, limit)
        verdict: Literal["passed", "failed"] = "passed" if result.passed else "failed"
        return Probe(verdict="timed out" if result.timed_out else verdict, result=result)

    probe = holds.repeat_if_preempted(project, attempt)
    return probe.replace(verdict="overran") if limit is not None and probe.result.timed_out else probe


def _run_retest(
    project: Project,
    commit: str,
    config: Config,
    name: str,
    tests: Sequence[str],
    slots: Slots,
    limit: float | None,
    control: RunControl,
) -> Probe:
    tree = project.repo.tree_of(commit)
    # Nothing is filed under this result, so it is not worth listing the tree to narrow its inputs to `paths`.
    unknown = CheckResult(name=name, inputs=tree, definition=inputs.definition(name, config))
    retest = config.checks[name].retest
    if not retest:
        return Probe(verdict="void", result=unknown)

    with landing_worktree.claim(project, commit) as worktree:
        copies = Copies(project, config)
        if failed_setup := worktree.prepare(tree, commit, config, copies, is_retest=True, control=control):
            return Probe(verdict="void", result=jobs.mark_setup_failed(unknown, failed_setup))
        # Given no name at all, a test runner would run every test.
        if not (arguments := failed_tests.make_arguments(tests, worktree.root, retest)):
            return Probe(verdict="void", result=unknown)
        check = config.checks[name].replace(run=retest, format=None)
        outcome = jobs.run_commands(
            project,
            worktree.root,
            [name],
            config.replace(checks={name: check}),
            slots,
            arguments=arguments,
            limit=limit,
            control=control,
        )[name]

    # A retest that was cut short tells only how long a start takes at least, which is better than not knowing.
    if outcome.cases or not durations.usual_start_of_retest(project, name):
        in_tests = sum(case.seconds for case in outcome.cases)
        durations.record_start_of_retest(project, name, max(0, outcome.seconds - in_tests))
    verdict = failed_tests.judge_retest(tests, outcome.cases)
    if verdict == "failed" and not outcome.fault:
        outcome = outcome.replace(fault=f"The report of {name} shows a failure.")
    failing = tuple(test for test in tests if failed_tests.judge_retest([test], outcome.cases) == "failed")
    return Probe(verdict=verdict, result=jobs.apply_outcome(unknown, outcome).replace(failed_tests=failing))
