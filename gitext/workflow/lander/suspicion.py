"""Guesses which branches a failure is about. A wrong guess costs a probe or two, and never the verdict."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

from gitext.checks.results import CheckResult
from gitext.git import diffs
from gitext.git.repository import Repository
from gitext.workflow.lander.line import Member

_WORD = re.compile(r"[^\W_]+")
_PATH = re.compile(r"[\w./-]+\.\w+")
_GENERIC_WORDS = frozenset({"test", "tests", "spec", "index", "init", "main", "mod", "lib", "src"})


def find_related(repo: Repository, failure: CheckResult, members: Sequence[Member]) -> frozenset[str]:
    """Returns the tickets whose files the failure names most plainly."""
    if not members:
        return frozenset()
    trees = [(repo.tree_of(member.replayed.base), repo.tree_of(member.replayed.tip)) for member in members]
    changes = diffs.between_each(repo, trees)
    scores = {
        member.waiting.ticket.id: score_paths((change.path for change in changes.get(pair, ())), failure)
        for member, pair in zip(members, trees, strict=True)
    }
    best = max(scores.values())
    return frozenset(name for name, score in scores.items() if score and score == best)


def score_paths(paths: Iterable[str], failure: CheckResult) -> int:
    """Scores a branch by its most telling file, which is named like a failing test or shows in the output.

    `src/json_reader.py` is named like `tests/test_json_reader.py::test_empty`.
    """
    tested = [set(_WORD.findall(test.lower())) for test in failure.failed_tests]
    shown = {os.path.basename(path) for path in _PATH.findall(failure.tail)}

    def score(path: str) -> int:
        name = os.path.basename(path)
        words = set(_WORD.findall(name.lower().partition(".")[0])) - _GENERIC_WORDS
        return 2 * any(bool(words) and words <= test for test in tested) + (name in shown)

    return max(map(score, paths), default=0)
