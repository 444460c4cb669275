"""Finds the tests that a branch is likeliest to break, by their names, and gathers the other facts for a screen."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from gitext.checks import catalogue, durations
from gitext.project.project import Project
from gitext.workflow.lander import edits
from gitext.workflow.lander.edits import Edit
from gitext.workflow.lander.line import WaitingBranch
from gitext.workflow.lander.model import Screening
from gitext.workflow.lander.runs import Gates
from gitext.workflow.lander.screening import MOST_TESTS, estimate_fault_rate
from gitext.workflow.landing import flakes, outcomes

# A test is likely if it matches an edit at least this well, beside the test that matches it best.
_SHARE_OF_BEST_MATCH = 0.7


class WordIndex:
    """Looks tests up by the words in their names. The rarer a word, the more it counts.

    An edit of `do_title` in `filters.py` finds `test_filters.py::test_title`, and not the rest of that file.
    """

    def __init__(self, tests: Collection[str]) -> None:
        self._count = len(tests)
        self._by_word: dict[str, list[str]] = defaultdict(list)
        for test in tests:
            for word in edits.split_words(test):
                self._by_word[word].append(test)

    def find_likely(self, made: Iterable[Edit]) -> tuple[str, ...]:
        """Returns the tests that are named like one of the edits, the best match first."""
        likely: dict[str, float] = {}
        for edit in made:
            scores = self._score(edit.file_words | edits.split_words(edit.definition))
            least = _SHARE_OF_BEST_MATCH * max(scores.values(), default=0)
            likely |= {test: max(score, likely.get(test, 0)) for test, score in scores.items() if score > least}
        return tuple(sorted(likely, key=lambda test: (-likely[test], test))[:MOST_TESTS])

    def _score(self, words: Iterable[str]) -> dict[str, float]:
        scores: dict[str, float] = defaultdict(float)
        for tests in (self._by_word[word] for word in sorted(words) if word in self._by_word):
            rarity = math.log(self._count / len(tests))
            for test in tests:
                scores[test] += rarity
        return scores


class LikelyTests:
    """What is known of the tests of the slowest check that has a `retest`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._source: tuple[str, float] | None = None
        self._seconds: dict[str, float] = {}
        self._index = WordIndex(())
        self._found: dict[str, tuple[str, ...]] = {}
        self._avoided: set[str] = set()
        self._fault_rate: float | None = None

    def describe_screening(self, gates: Gates) -> Screening | None:
        """Returns None if no check can be screened. Call it before `find`."""
        if len(gates.configs) != 1:
            return None
        project = self._project
        names = (name for name in gates.names if gates.configs[0].checks[name].retest and name not in gates.on_ci)
        usual, check = max(((durations.usual_seconds(project, name) or 0, name) for name in names), default=(0, ""))
        if not usual:
            return None
        if (source := (check, catalogue.written_at(project, check))) != self._source:
            self._source, self._seconds, self._found = source, catalogue.load(project, check).seconds, {}
            self._index = WordIndex(self._seconds)
            self.avoid(test for flake in flakes.list_recent(project) for test in flake.tests)
        if self._fault_rate is None:
            self._fault_rate = estimate_fault_rate(
                [outcome.code == "CHECK_FAILED" for outcome in outcomes.list_history(project)]
            )
        return Screening(
            check=check,
            usual_seconds=usual,
            start_seconds=durations.usual_start_of_retest(project, check),
            test_seconds=self._seconds,
            fault_rate=self._fault_rate,
        )

    def find(self, waiting: WaitingBranch) -> tuple[str, ...]:
        name = waiting.ticket.id
        if name not in self._found:
            self._found[name] = self._index.find_likely(waiting.edits)
        return tuple(test for test in self._found[name] if test not in self._avoided)

    def avoid(self, tests: Iterable[str]) -> None:
        """Leaves tests out of later screens, as they have failed through no branch's fault."""
        self._avoided.update(test.partition("[")[0] if test not in self._seconds else test for test in tests)

    def note_outcomes(self) -> None:
        """Takes in that branches have landed or were refused."""
        self._fault_rate = None
