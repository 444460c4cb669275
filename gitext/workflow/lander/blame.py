"""Works out which branch, if any, is to blame for a failed run. Like the scheduler, all of this is pure.

Say that `a b c d` fails `test_parse`, and that `c` edits `parser.py`. The test runs by itself on `c` alone, as the
likeliest. It fails there three times and passes on the default branch, so `c` is refused and `a b d` get a whole run.
Had `c` passed, the search would have gone on with `c a`, halving the suspects. Had the test passed on a tree where it
had failed, it would have been repeated with and without those branches, to tell an old flake from a new one.

A branch is only ever blamed for how it does alone on the default branch. If two fail only together, the older lands.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from gitext.workflow.lander import screening
from gitext.workflow.lander.model import (
    CheckFacts,
    Decision,
    Excuse,
    Queue,
    Refuse,
    Result,
    Run,
    Runs,
    Stack,
    Verdict,
    overrun_limit,
)

# How often a test must fail again with a branch. A test that fails one time in five passes for broken 3 times in a row
# once in 125 inquiries, and 8 times in a row once in 400,000.
_REPEATS_IF_RELATED, _REPEATS, _REPEATS_IF_FLAKY = 3, 4, 8
# Quick tests are repeated as often as flaky ones, as far as that takes no more than this share of a whole run.
_SHARE_FOR_REPEATS = 0.15
_TRIES_TO_REPRODUCE = 6
_MOST_UNREPEATED, _MOST_FLAKES = 2, 5

# An unsteady test is a branch's fault if chance puts all of its failures on that branch's side less often than this.
_SIGNIFICANCE = 0.002
_SAMPLES_WITHOUT_FOR_EACH_WITH = 3
_MOST_SAMPLES = 100
_LEAST_SAMPLING_SECONDS = 60

# Together, the branches that a failure seems to be about are this many times as likely as all the others.
_ODDS_OF_RELATED = 4

# An overrun counts only if the probe was given this many times as long as the check has since been seen to take.
_LEAST_OVERRUN = 1.2


class Inquiry:
    """One failure, and the probes that have been run for it. `width` probes may run at once."""

    def __init__(self, queue: Queue, failure: Result, *, width: int) -> None:
        self._queue = queue
        self._failure = failure
        self._width = width
        self._related = failure.related
        self._facts = queue.checks.get(failure.check, CheckFacts())
        self._results = [
            result for result in queue.results if result.check == failure.check and not result.run.is_screen
        ]
        self._tests = failure.tests if failure.run.is_screen or self._can_retest() else ()
        self._evidence = [result for result in self._results if result.run.tests == self._tests]
        self._brings_its_checks = any(branch.brings_its_checks for branch in queue.line)

    def next_step(self) -> Decision:
        if self._failure.run.is_screen:
            return self._search_after_screen()
        if self._tests:
            return self._search_by_tests()
        if self._failure.verdict == "timed out" and not self._brings_its_checks:
            return self._search_for_hang()
        return self._search_by_check()

    def _can_retest(self) -> bool:
        failure = self._failure
        retests = [result for result in self._results if result.run.tests == failure.tests]
        return (
            not any(result.stack == failure.stack and result.verdict == "void" for result in retests)
            and self._count_excuses("unrepeated", failure.tests) < _MOST_UNREPEATED
            and self._count_excuses("unrepeated") < _MOST_FLAKES
            and self._count_excuses("flaked") < _MOST_FLAKES
        )

    def _count_excuses(self, verdict: Verdict, tests: tuple[str, ...] = ()) -> int:
        """Counts the excused failures that held one of the suspects: those of these tests, if any are given."""
        suspects = set(self._failure.stack)
        excused = (result for result in self._results if result.verdict == verdict and tests in ((), result.tests))
        return sum(not suspects.isdisjoint(result.stack) for result in excused)

    def _count(self, stack: Stack, *verdicts: Verdict) -> int:
        """Counts the results on exactly this stack, of any verdict if none is given."""
        return sum(result.stack == stack and (not verdicts or result.verdict in verdicts) for result in self._evidence)

    def _count_failures(self, stack: Stack) -> int:
        return self._count(stack, "failed", "timed out")

    def _probe(self, *stacks: Stack, limit: float | None = None) -> Runs:
        check = self._failure.check
        return Runs(wanted=tuple(Run(stack=stack, check=check, tests=self._tests, limit=limit) for stack in stacks))

    # The search with the failing tests alone.

    def _search_after_screen(self) -> Decision:
        """Blames only a branch that plainly breaks the tests. No whole run has failed, so any doubt is left to one.

        A test that needs the others to run before it fails in every retest, on the default branch too.
        """
        is_sound = not self._count_failures(()) and not self._count((), "void") and not self._find_unsteady()
        step = self._search_by_tests() if is_sound else None
        if step is None or (isinstance(step, Runs) and step.wanted[0].is_whole):
            return Excuse(failure=self._failure, is_flaky=False)
        return step

    def _find_unsteady(self) -> list[Stack]:
        """Lists the stacks on which the tests have both failed and passed."""
        failed = {self._failure.stack, *(result.stack for result in self._evidence if result.is_failure)}
        return [stack for stack in sorted(failed) if stack and self._count(stack, "passed")]

    def _search_by_tests(self) -> Decision:
        if unsteady := self._find_unsteady():
            return self._judge_unsteady(min(unsteady, key=len))
        return self._narrow(self._by_suspicion(self._failure.stack, likeliest_first=True))

    def _narrow(self, order: Stack) -> Decision:
        """Looks for the shortest beginning of `order` on which the tests fail."""
        stacks = [self._in_queue_order(order[:length]) for length in range(len(order) + 1)]
        bad = next((length for length in range(1, len(order)) if self._count_failures(stacks[length])), len(order))
        good = next((length for length in range(bad - 1, 0, -1) if self._count(stacks[length])), 0)
        if bad - good > 1:
            between = stacks[good + 1 : bad]
            halves = [stacks[good + length] for length in self._split(order[good:bad])]
            return self._probes_under_way(between) or self._probe(*halves)

        suspect = (order[bad - 1],)
        if self._count_failures(suspect):
            return self._try_suspect(suspect)
        if not self._count(suspect):
            return self._probe(suspect)
        if self._count_failures(stacks[bad]) < _REPEATS_IF_RELATED and not self._count(stacks[bad], "void"):
            return self._probe(stacks[bad])
        # It fails only together with others. The older ones land, and then the newer one fails by itself.
        if order != self._failure.stack:
            return self._narrow(self._failure.stack)
        return Runs(wanted=(Run(stack=stacks[good]),))

    def _try_suspect(self, suspect: Stack) -> Decision:
        repeats = _REPEATS_IF_RELATED if suspect[0] in self._related else _REPEATS
        seen = [result.seconds for result in self._evidence if result.is_failure and suspect[0] in result.stack]
        has_time = sum(seen) < _SHARE_FOR_REPEATS * (self._facts.usual_seconds or 0)
        needed = _REPEATS_IF_FLAKY if has_time or self._is_flaky() else repeats
        return self._conclude(suspect, is_proven=len(seen) >= needed)

    def _is_flaky(self) -> bool:
        is_unsteady_without = self._count_failures(()) and self._count((), "passed")
        return bool(is_unsteady_without) or self._facts.flaky_tests.issuperset(self._tests)

    def _judge_unsteady(self, stack: Stack) -> Decision:
        """Repeats the tests with and without the branches, until it is clear whether they made them unsteady."""
        if self._is_flaky() or self._count_failures(()):
            return Excuse(failure=self._failure, is_flaky=True)
        if not self._count_failures(stack):
            is_given_up = self._count(stack) >= _TRIES_TO_REPRODUCE
            return Excuse(failure=self._failure, is_flaky=False) if is_given_up else self._probe(stack)

        alone = [(name,) for name in self._by_suspicion(stack, likeliest_first=True)]
        subject = next((single for single in alone if self._count_failures(single)), stack)
        is_at_fault = self._is_unsteady_only_with(subject)
        if is_at_fault and len(subject) == 1:
            return Refuse(names=subject, cause="unsteady", failure=self._latest_failure(subject))
        allowed_seconds = max(_LEAST_SAMPLING_SECONDS, 2 * (self._facts.usual_seconds or 0))
        if len(self._evidence) >= _MOST_SAMPLES or sum(result.seconds for result in self._evidence) > allowed_seconds:
            return Excuse(failure=self._failure, is_flaky=True)
        if is_at_fault:
            testable = [single for single in alone if not self._count(single, "void", "unbuildable")]
            return self._probe(min(testable, key=self._count, default=subject))
        has_enough_without = self._count(()) >= _SAMPLES_WITHOUT_FOR_EACH_WITH * self._count(subject)
        return self._probe(subject if has_enough_without or self._count((), "void") else ())

    def _is_unsteady_only_with(self, stack: Stack) -> bool:
        """Applies Fisher's exact test, for the case that no run without the branches has failed."""
        failures, tries = self._count_failures(stack), self._count(stack)
        if self._count((), "void"):
            # The default branch has no such test.
            return failures + (stack == self._failure.stack) >= 2
        return math.comb(tries, failures) / math.comb(tries + self._count(()), failures) < _SIGNIFICANCE

    # The search with the whole of the failing check. Whatever passes it goes on to land, which leaves fewer suspects.

    def _search_by_check(self) -> Decision:
        stack = self._failure.stack
        if len(stack) > 1:
            return self._land_what_passed() or self._halve(stack)
        if self._count_excuses("flaked") >= _MOST_FLAKES:
            return Refuse(names=stack, cause="flaky", failure=self._failure)
        if self._count(stack, "passed"):
            return Excuse(failure=self._failure, is_flaky=True)
        failures = self._count_failures(stack) + self._count(stack, "unrepeated")
        is_known_flaky = bool(self._failure.tests) and self._facts.flaky_tests.issuperset(self._failure.tests)
        return self._conclude(stack, is_proven=failures > (_MOST_FLAKES if is_known_flaky else self._facts.retries))

    def _land_what_passed(self) -> Runs | None:
        suspects = set(self._failure.stack)
        passes = [result.stack for result in self._evidence if result.verdict == "passed" and result.stack]
        if longest := max((stack for stack in passes if set(stack) < suspects), key=len, default=None):
            probes = (run for run in self._queue.running if run.check and set(longest) < set(run.stack) < suspects)
            return Runs(wanted=(Run(stack=longest), *probes))
        return None

    def _halve(self, stack: Stack, limit: float | None = None) -> Runs:
        order = self._by_suspicion(stack, likeliest_first=False)
        stacks = [self._in_queue_order(order[:length]) for length in range(1, len(order))]
        halves = [stacks[length - 1] for length in self._split(order)]
        return self._probes_under_way(stacks) or self._probe(*halves, limit=limit)

    def _search_for_hang(self) -> Decision:
        """Gives up on each probe that takes far longer than the check does, so that the timeout is not paid again."""
        stack = self._failure.stack
        timed = [result.seconds for result in self._evidence if result.verdict == "passed" and result.run.check]
        if not timed and (self._count((), "timed out") or self._count_failures(()) >= _REPEATS):
            return self._look_for_repair()
        seconds = timed[-1] if timed else self._facts.usual_seconds
        if seconds is None or (not timed and (self._facts.is_timed_cold or self._may_all_be_slow())):
            return self._probe(())
        if self._count(stack, "passed"):
            return Excuse(failure=self._failure, is_flaky=True)
        limit, overran = overrun_limit(seconds), self._list_overruns(seconds)
        if len(stack) == 1:
            return self._confirm_hang(overran.count(stack), limit)
        if passed := self._land_what_passed():
            return passed
        if screen := screening.choose_screen_for_hang(self._queue, self._failure):
            return Runs(wanted=(screen,))
        self._related = screening.find_hanging_branches(self._queue, self._failure) or self._related

        # A branch that is merely slow overruns too, so only a real time-out gets one refused.
        others = tuple(name for name in stack if (name,) not in overran)
        if not others or self._count(others, "unbuildable"):
            return self._probe(stack[:1])
        if slow := [found for found in (stack, *overran) if len(found) > 1 and set(found) <= set(others)]:
            return self._halve(min(slow, key=len), limit)
        return self._probe(others, limit=limit)

    def _may_all_be_slow(self) -> bool:
        """Says whether to time the default branch: before a refusal, or once stacks that share no branch overrun."""
        overran = (set(stack) for stack in self._list_overruns(0))
        are_apart = any(first.isdisjoint(second) for first, second in itertools.combinations(overran, 2))
        return are_apart or len(self._failure.stack) == 1

    def _list_overruns(self, check_seconds: float) -> list[Stack]:
        """Leaves out the probes that were given up too early, now that the check is known to take this long."""
        overran = (result for result in self._evidence if result.verdict == "overran")
        return [result.stack for result in overran if (result.run.limit or 0) > _LEAST_OVERRUN * check_seconds]

    def _confirm_hang(self, overruns: int, limit: float) -> Decision:
        """Has the last suspect hang again, in the tests that hung if they are known, and else in the whole check."""
        stack = self._failure.stack
        retests = [result for result in self._results if result.stack == stack and result.run.tests]
        hangs = overruns + self._count(stack, "timed out") + sum(result.has_hung for result in retests)
        if hangs > max(self._facts.retries, self._failure.is_inherited):
            return Refuse(names=stack, cause="fails", failure=self._failure)
        retest = screening.choose_retest_for_hang(self._queue, self._failure)
        if retest and all(result.has_hung for result in retests):
            return Runs(wanted=(retest,))
        return self._probe(stack, limit=limit)

    # What both searches share.

    def _conclude(self, suspect: Stack, *, is_proven: bool) -> Decision:
        """Refuses the suspect once it has failed often enough, and the default branch has passed."""
        if not self._brings_its_checks and self._is_default_branch_broken():
            return self._look_for_repair()
        comparison = None if self._brings_its_checks else self._compare_with_default_branch()
        if is_proven and not comparison:
            return Refuse(names=suspect, cause="fails", failure=self._latest_failure(suspect))
        proofs = [*(() if is_proven else self._probe(suspect).wanted), *(comparison.wanted if comparison else ())]
        hedge = Run(stack=tuple(name for name in self._queue.names if name not in suspect), purpose="hedge")
        begun = (*self._queue.running, *(result.run for result in self._queue.results))
        is_hedged = not hedge.stack or any(run.purpose == "hedge" for run in begun)
        return Runs(wanted=(proofs[0], *(() if is_hedged else (hedge,)), *proofs[1:]))

    def _compare_with_default_branch(self) -> Runs | None:
        """Gives None once the default branch has passed. A whole run there is free if it passed when it landed."""
        if self._tests and not self._count((), "void"):
            return None if self._count((), "passed") else self._probe(())
        passes = (result for result in self._queue.results if result.verdict == "passed" and result.run.is_whole)
        return None if any(not result.stack for result in passes) else Runs(wanted=(Run(stack=()),))

    def _is_default_branch_broken(self) -> bool:
        if self._tests and not self._count((), "void"):
            return self._count_failures(()) >= _REPEATS and not self._count((), "passed")
        return any(not result.stack and result.is_failure and result.run.is_whole for result in self._queue.results)

    def _look_for_repair(self) -> Runs | Refuse:
        """Looks for a branch that passes alone although the default branch fails. The others are not to blame."""
        failures = [result for result in self._queue.results if result.is_failure]
        suspects = self._in_queue_order([name for result in failures for name in result.stack])
        alone = [(name,) for name in suspects]
        if repair := next((single for single in alone if self._count(single, "passed", "void")), None):
            return Runs(wanted=(Run(stack=repair),))
        if untried := [single for single in alone if not self._count(single)]:
            usual = self._facts.usual_seconds if self._failure.verdict == "timed out" else None
            return self._probe(*untried, limit=overrun_limit(usual) if usual else None)
        on_default_branch = next(result for result in reversed(failures) if not result.stack)
        return Refuse(names=suspects, cause="default branch", failure=on_default_branch)

    def _latest_failure(self, stack: Stack) -> Result:
        return next(result for result in reversed(self._evidence) if result.stack == stack and result.is_failure)

    def _probes_under_way(self, useful: Sequence[Stack]) -> Runs | None:
        """Returns the running probes of the `useful` stacks, if there are any.

        A round of probes ends before the next is chosen, as each result changes where best to look.
        """
        alike = (run for run in self._queue.running if (run.check, run.tests) == (self._failure.check, self._tests))
        running = tuple(run for run in alike if run.stack in useful)
        return Runs(wanted=running) if running else None

    def _in_queue_order(self, names: Sequence[str]) -> Stack:
        return tuple(name for name in self._queue.names if name in names)

    def _by_suspicion(self, stack: Stack, *, likeliest_first: bool) -> Stack:
        """Sorts the branches by how likely each is to be the culprit.

        Where a branch builds on another, only the queue's own order is sure to apply.
        """
        if any(result.verdict == "unbuildable" and result.run.check for result in self._results):
            return stack
        return tuple(sorted(stack, key=lambda name: (name in self._related) != likeliest_first))

    def _split(self, suspects: Stack) -> list[int]:
        """Picks up to `width` places that cut the suspects into parts equally likely to hold the fault."""
        related = [name in self._related for name in suspects]
        weight = max(1, _ODDS_OF_RELATED * related.count(False) / max(related.count(True), 1))
        *totals, whole = itertools.accumulate(weight if is_related else 1 for is_related in related)
        aims = (whole * part / (self._width + 1) for part in range(1, self._width + 1))
        cuts = (min(range(len(totals)), key=lambda place: abs(totals[place] - aim)) + 1 for aim in aims)
        return list(dict.fromkeys(cuts))
