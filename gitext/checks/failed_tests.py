"""Names a report's failing tests, hands such names to `retest`, and judges what its report then says of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from gitext.checks import node_ids, runner_variables
from gitext.checks.junit import Case
from gitext.git import work_tree_files
from gitext.project.project import Project
from gitext.text import excerpt

MOST_TESTS = 20
_LONGEST_NAME = 1000


def name_failures(project: Project, root: str, command: str, cases: Sequence[Case]) -> tuple[str, ...]:
    """Returns the names of the first failing tests: node ids for pytest, and else the names in the report."""
    failures = list(dict.fromkeys(case.replace(seconds=0) for case in cases if case.state == "failed"))[:MOST_TESTS]
    names = name_cases(project, root, command, failures)
    return tuple(dict.fromkeys(excerpt(name, _LONGEST_NAME) for name in names.values()))


def name_cases(project: Project, root: str, command: str, cases: Sequence[Case]) -> dict[Case, str]:
    """Returns the name by which `retest` takes each case."""
    found: dict[Case, str] = {}
    if from_pytest := [case for case in cases if case.is_from_pytest]:
        paths = work_tree_files.list_unignored(project.repo.at(root))
        found = node_ids.find_node_ids(from_pytest, root, paths, command)
    return {case: found.get(case, case.name) for case in cases}


def make_arguments(tests: Sequence[str], root: str, retest: str) -> tuple[str, ...]:
    """Returns the words for "$@". A name that a program would take for an option is left out."""
    if runner_variables.takes_only_the_pattern(retest):
        return tuple(tests)
    # pytest runs no test at all if one file is missing, and it is slow to start only to say so.
    present = [test for test in tests if not node_ids.lacks_module(test, root)]
    words = (node_ids.make_argument(test, root, retest) for test in present)
    return tuple(word for word in words if not word.startswith("-"))


def judge_retest(tests: Sequence[str], cases: Sequence[Case]) -> Literal["passed", "failed", "void"]:
    """Says whether one of these tests failed, or all ran and passed. A report that shows neither proves nothing."""
    states = [{case.state for case in _select_cases(test, cases)} for test in tests]
    if any("failed" in of_test for of_test in states):
        return "failed"
    return "passed" if all("passed" in of_test for of_test in states) else "void"


def _select_cases(test: str, cases: Sequence[Case]) -> list[Case]:
    by_node_id = node_ids.select_cases(test, [case for case in cases if case.is_from_pytest])
    return by_node_id or [case for case in cases if case.name == test]
