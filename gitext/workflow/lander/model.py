"""What the scheduler knows and what it can decide. Branches are names here, and nothing touches git."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal

from gitext.value import Value

Stack = tuple[str, ...]
"""Branches on top of the default branch, in the queue's order. The empty stack is the default branch itself."""

Verdict = Literal[
    "passed", "failed", "timed out", "overran", "void", "unbuildable", "outdated", "flaked", "unrepeated", "unjudged"
]
"""How a run ended, or what has become of its result.

- overran: a probe took longer than its `limit`, which is no failure yet.
- void: a retest did not run the tests, or a screen's failure points to no branch, so it proves nothing.
- unbuildable: one of the stack's branches does not apply without a branch that was left out.
- outdated: it passed, but another branch has landed beneath it meanwhile.
- flaked, unrepeated: it failed, but the test is flaky, or does not fail by itself.
- unjudged: the forge's CI gave no verdict. The scheduler never sees this, as nobody is to blame.
"""


def overrun_limit(usual_seconds: float) -> float:
    """Says after how long a probe is taken to hang."""
    return 1.5 * usual_seconds + 0.5


class Branch(Value):
    name: str
    changes: frozenset[str] | None = None
    """The checks that it would have to run by itself. None stands for all of them."""
    brings_its_checks: bool = False
    """Whether it changes the config, so that the default branch is nothing to compare it with."""
    likely_tests: tuple[str, ...] = ()
    """The tests that it is likeliest to break, the likeliest first."""
    was_refused: bool = False
    """Whether these very commits were refused before. Only the whole check may refuse them again."""


class Run(Value):
    """Every check on a stack, which alone can land it, or else a probe: one check, or only some of its tests."""

    stack: Stack
    check: str | None = None
    tests: tuple[str, ...] = ()
    limit: float | None = None
    purpose: Literal["batch", "overtake", "hedge", "screen"] = "batch"
    """An overtaking run is for branches that no running check reads. A hedge bets that a suspect will be refused.

    A screen tries a batch's likeliest tests before its whole run, or after that has timed out.
    """

    @property
    def is_whole(self) -> bool:
        return self.check is None

    @property
    def is_screen(self) -> bool:
        return self.purpose == "screen"


class Result(Value):
    run: Run
    verdict: Verdict
    seconds: float = 0
    check: str = ""
    """The check that failed, or that the probe ran."""
    tests: tuple[str, ...] = ()
    """The tests that failed, if the check can run them by themselves."""
    related: frozenset[str] = frozenset()
    """The branches whose files the failure seems to be about."""
    is_inherited: bool = False
    """Whether the run also held a branch that has since been refused for another failure."""
    number: int = 0
    """Lets the lander find the run's log."""

    @property
    def stack(self) -> Stack:
        return self.run.stack

    @property
    def is_failure(self) -> bool:
        return self.verdict in ("failed", "timed out")

    @property
    def has_hung(self) -> bool:
        return self.verdict in ("timed out", "overran")

    @property
    def opens_inquiry(self) -> bool:
        """Whether this is a failure that someone may be to blame for, unlike a retest of one."""
        return self.is_failure and (not self.run.tests or (self.run.is_screen and bool(self.tests)))

    def on(self, stack: Stack) -> Result:
        return self.replace(run=self.run.replace(stack=stack))


class CheckFacts(Value):
    retries: int = 1
    usual_seconds: float | None = None
    is_timed_cold: bool = False
    """Whether `usual_seconds` may be the time of a first run, which had to fill the caches."""
    flaky_tests: frozenset[str] = frozenset()


class Screening(Value):
    """The check whose likeliest tests can be tried first, and what that costs and may gain."""

    check: str
    usual_seconds: float
    start_seconds: float
    """How long a retest takes besides its tests, or 0 until one has run."""
    test_seconds: dict[str, float]
    fault_rate: float
    """The share of the recent branches that were refused for a failed check."""


class Findings(Value):
    """The results of runs on the default branch's present tip."""

    results: tuple[Result, ...] = ()
    setbacks: dict[str, int] = {}
    """How many whole runs and screens have failed with each branch in them."""
    screened: frozenset[str] = frozenset()
    unexplained: dict[str, tuple[str, ...]] = {}
    """For each check, the tests of the latest failure that no refused branch was seen to break."""

    def with_result(self, result: Result) -> Findings:
        is_for_batch = result.run.is_whole or result.run.is_screen
        is_setback = is_for_batch and result.opens_inquiry
        raised = {name: self.setbacks.get(name, 0) + 1 for name in result.stack if is_setback}
        return Findings(
            results=(*self.results, result),
            setbacks=self.setbacks | raised,
            screened=self.screened.union(result.stack if result.run.is_screen else ()),
            unexplained={result.check: result.tests} if is_for_batch else self.unexplained,
        )

    def without(self, names: Collection[str]) -> Findings:
        """Forgets branches that left the queue, and the default branch's results: the next blame needs fresh ones."""
        kept = tuple(result for result in self.results if result.stack and set(names).isdisjoint(result.stack))
        setbacks = {name: count for name, count in self.setbacks.items() if name not in names}
        return self.replace(results=kept, setbacks=setbacks, screened=self.screened.difference(names))

    def after_refusal(self, refuse: Refuse) -> Findings:
        """Keeps what points to another culprit: failing tests that the refused branch does not break, and time-outs.

        A branch that fails the check in good time is hardly the one that hung it, and time-outs cost dear.
        """
        failure, kept = refuse.failure, self.without(refuse.names)
        left = tuple(test for test in self.unexplained.get(failure.check, ()) if test not in failure.tests)
        hangs = (
            result.on(rest).replace(is_inherited=True)
            for result in self.results
            if (result.verdict, failure.verdict, result.check) == ("timed out", "failed", failure.check)
            and not result.run.tests
            if (rest := tuple(name for name in result.stack if name not in refuse.names)) and rest != result.stack
        )
        # A clean screen would keep those who have arrived since from getting one before the next whole run.
        others = (result for result in kept.results if not (result.run.is_screen and result.verdict == "passed"))
        return kept.replace(results=(*hangs, *others), unexplained={failure.check: left})

    def after_excuse(self, excuse: Excuse) -> Findings:
        failure = excuse.failure
        others = (result for result in self.results if result != failure and not result.run.tests)
        verdict = "void" if failure.run.is_screen else "flaked" if excuse.is_flaky else "unrepeated"
        return self.replace(results=(*others, failure.replace(verdict=verdict)), unexplained={})

    def after_outdating(self, passed: Result) -> Findings:
        """Notes that a stack no longer replays to the very commit that passed."""
        outdated = passed.replace(verdict="outdated")
        return self.replace(results=tuple(outdated if result == passed else result for result in self.results))

    def after_landing(self, landed: Stack) -> Findings:
        """Keeps the results of stacks that held all of the landed branches, as those still stand for the same tree."""
        kept = []
        for result in self.results:
            rest = tuple(name for name in result.stack if name not in landed)
            is_same_tree = len(rest) + len(landed) == len(result.stack)
            if rest and (is_same_tree or result.verdict in ("flaked", "unrepeated", "overran")):
                kept.append(result.on(rest))
            elif is_same_tree and result.verdict == "passed":
                kept.append(result.on(()))
        return self.without(landed).replace(results=tuple(kept))

    def after_overtaking(self, landed: Stack, changed: Collection[str]) -> Findings:
        """Keeps what is known of the checks whose inputs stayed the same. A whole pass must be had again."""
        kept = (result for result in self.results if set(landed).isdisjoint(result.stack))
        results = tuple(
            result.replace(verdict="outdated") if result.run.is_whole and result.verdict == "passed" else result
            for result in kept
            if result.check not in changed
        )
        return self.without(landed).replace(results=results)


class Queue(Value):
    """All that a decision goes by."""

    line: tuple[Branch, ...]
    """The branches that can land together, oldest first."""
    findings: Findings = Findings()
    running: tuple[Run, ...] = ()
    busy_checks: frozenset[str] = frozenset()
    """The checks that the running runs have yet to finish."""
    slots: int = 1
    """How many runs may overlap."""
    checks: dict[str, CheckFacts] = {}
    screening: Screening | None = None

    @property
    def names(self) -> Stack:
        return tuple(branch.name for branch in self.line)

    @property
    def results(self) -> list[Result]:
        names = set(self.names)
        return [result for result in self.findings.results if names.issuperset(result.stack)]


class Land(Value):
    passed: Result
    flakes: tuple[Result, ...] = ()
    """The earlier failures of these branches, which the pass has disproved."""


class Refuse(Value):
    names: Stack
    cause: Literal["fails", "unsteady", "flaky", "default branch"]
    """With the first two the branch is to blame: the check fails with it always, or some of the time."""
    failure: Result


class Excuse(Value):
    """Nobody is blamed for this failure, and the whole check runs again."""

    failure: Result
    is_flaky: bool


class Runs(Value):
    """What should be running, the most urgent first. Whatever else runs is to be stopped."""

    wanted: tuple[Run, ...]


Decision = Land | Refuse | Excuse | Runs
