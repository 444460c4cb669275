"""Carries out the scheduler's runs, each in a thread, and turns what the checks say into its results."""

from __future__ import annotations

import itertools
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from gitext.checks import ci_passes, probes
from gitext.checks.processes import RunControl
from gitext.checks.results import FAILED, STALE, UNKNOWN, CheckResult, GateResult
from gitext.checks.slots import parallel_limit
from gitext.errors import GitextError, Refusal
from gitext.project.config.model import Config, checks_of, checks_on_ci
from gitext.project.console import explain_exception
from gitext.project.project import Project
from gitext.value import Value
from gitext.workflow.lander import suspicion
from gitext.workflow.lander.line import Member
from gitext.workflow.lander.model import Result, Run, Stack
from gitext.workflow.landing import ci_checks, finish_checks

_MOST_THREADS = 256


class Gates(Value):
    """What a group of branches must pass: the finish-stage checks of each config, in the caller's environment."""

    caller: Project
    configs: tuple[Config, ...]

    @property
    def names(self) -> list[str]:
        return [name for config in self.configs for name in checks_of(config, "finish")]

    @property
    def on_ci(self) -> list[str]:
        return [name for config in self.configs for name in checks_on_ci(config) if name in self.names]

    @property
    def slots(self) -> int:
        """How many runs may overlap. Beside checks on CI, those that run here take turns by themselves."""
        if self.on_ci:
            return self.configs[0].forge.max_candidates
        checks = (config.checks[name] for config in self.configs for name in checks_of(config, "finish"))
        return parallel_limit(self.configs[0]) if self.names and all(check.concurrent for check in checks) else 1


class Evidence(Value):
    """What a run leaves for the landing record or the refusal. An `error` kept the checks from running at all."""

    checks: GateResult
    config: Config | None = None
    error: GitextError | None = None
    held_back: Stack | None = None
    """If the push gate kept the candidate here, the branch that it objects to, or none for the default branch."""


class StartedRun:
    def __init__(self, run: Run, gates: Gates, members: Sequence[Member], commit: str, config: Config | None) -> None:
        """A probe runs its check as `config` has it."""
        self.run = run
        self.commit = commit
        self.started = time.time()
        self.control = RunControl()
        self._gates = gates
        self._members = members
        self._config = config

    @property
    def unfinished_checks(self) -> frozenset[str]:
        if self.run.check:
            return frozenset([self.run.check])
        if self.control.unfinished is None:
            return frozenset(self._gates.names)
        return self.control.unfinished.union(self._gates.on_ci)

    def work(self) -> tuple[Result, Evidence]:
        try:
            return self._run_gates() if self.run.is_whole else self._run_probe()
        except (GitextError, OSError) as error:
            check = self.run.check or next(iter(self._gates.names), "")
            evidence = Evidence(
                checks=GateResult(commit=self.commit, results=()),
                config=self._config or next((config for config in self._gates.configs if check in config.checks), None),
                error=explain_exception(error),
            )
            if isinstance(error, GitextError) and ci_checks.is_without_verdict(error):
                evidence = evidence.replace(held_back=self._find_held_back() if isinstance(error, Refusal) else None)
                return Result(run=self.run, verdict="unjudged", check=check), evidence
            return Result(run=self.run, verdict="failed", check=check), evidence

    def _find_held_back(self) -> Stack | None:
        """Finds where in the stack the push gate starts to refuse. It finds nothing if only the remote refused."""
        base = self._members[0].replayed.base if self._members else self.commit
        tips = [((), base), *(((member.waiting.ticket.id,), member.replayed.tip) for member in self._members)]
        for names, tip in tips:
            try:
                ci_checks.judge_publishing(self._gates.caller, tip)
            except GitextError:
                return names
        return None

    def _run_gates(self) -> tuple[Result, Evidence]:
        gates = self._gates
        checks, config = finish_checks.run_checks(gates.caller, self.commit, gates.configs, self.control, asks_ci=True)
        evidence = Evidence(checks=checks, config=config)
        if config is None:
            return Result(run=self.run, verdict="passed", seconds=time.time() - self.started), evidence
        failure = next(
            result for state in (FAILED, STALE, UNKNOWN) for result in checks.results if result.state == state
        )
        result = Result(run=self.run, verdict="timed out" if failure.timed_out else "failed")
        return self._describe(result, failure, config), evidence

    def _run_probe(self) -> tuple[Result, Evidence]:
        run, config = self.run, self._config
        assert run.check and config
        caller = self._gates.caller
        if not run.tests and ci_passes.select_on_ci(caller, self.commit, config, [run.check]):
            (result,) = ci_checks.run_on_ci(caller, self.commit, config, [run.check], self.control)
            probe = probes.Probe(verdict="passed" if result.passed else "failed", result=result)
        else:
            probe = probes.run_probe(
                caller, self.commit, config, run.check, tests=run.tests, limit=run.limit, control=self.control
            )
        evidence = Evidence(checks=GateResult(commit=self.commit, results=(probe.result,)), config=config)
        return self._describe(Result(run=run, verdict=probe.verdict), probe.result, config), evidence

    def _describe(self, result: Result, check: CheckResult, config: Config) -> Result:
        result = result.replace(check=check.name, seconds=check.seconds)
        if result.is_failure and config.checks[check.name].retest:
            result = result.replace(tests=check.failed_tests)
        if not result.opens_inquiry:
            return result
        edits = {member.waiting.ticket.id: member.waiting.edits for member in self._members}
        return result.replace(related=suspicion.find_related(check, edits))


class Runner:
    """The runs in progress, and the evidence of those that have ended."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_MOST_THREADS)
        self._futures: dict[Future[tuple[Result, Evidence]], StartedRun] = {}
        self._numbers = itertools.count(1)
        self.evidence: dict[int, Evidence] = {}

    @property
    def running(self) -> list[StartedRun]:
        return list(self._futures.values())

    def start(self, started: StartedRun) -> None:
        self._futures[self._pool.submit(started.work)] = started

    def stop(self, unwanted: Sequence[StartedRun]) -> None:
        """Waits until they have ended, so that the next run gets their worktree, which is already set up."""
        futures = [future for future, started in self._futures.items() if started in unwanted]
        for future in futures:
            self._futures.pop(future).control.stop()
        wait(futures)

    def follow_landing(self, landed: Stack) -> None:
        """Keeps the runs that were on top of the landed branches, and stops the others."""
        self.stop([started for started in self.running if not set(landed) < set(started.run.stack)])
        for started in self.running:
            started.run = started.run.replace(stack=tuple(name for name in started.run.stack if name not in landed))

    def collect(self, seconds: float) -> list[Result]:
        """Waits at most that long for a run to end, and returns the results of all that have."""
        if not self._futures:
            time.sleep(seconds)
        results = []
        for future in wait(self._futures, seconds, FIRST_COMPLETED).done:
            started, (result, evidence) = self._futures.pop(future), future.result()
            results.append(result.replace(run=started.run, number=next(self._numbers)))
            self.evidence[results[-1].number] = evidence
        return results

    def forget_all_but(self, results: Sequence[Result]) -> None:
        numbers = {result.number for result in results}
        self.evidence = {number: evidence for number, evidence in self.evidence.items() if number in numbers}

    def close(self) -> None:
        self.stop(self.running)
        self._pool.shutdown()
