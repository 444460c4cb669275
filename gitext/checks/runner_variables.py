"""Gives a check the variables with which any test runner can leave a report and run chosen tests."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

_PATTERN_VARIABLE = "GITEXT_RETEST_PATTERN"
_JEST_REPORTER = os.path.join(os.path.dirname(__file__), "jest_reporter.cjs")


def build_variables(report: str, tests: Sequence[str]) -> dict[str, str]:
    """Returns the variables of a check whose report goes to that path. Only a retest has `tests`."""
    variables = {"GITEXT_REPORT": report, "GITEXT_JEST_REPORTER": _JEST_REPORTER}
    return variables | {_PATTERN_VARIABLE: _build_pattern(tests)} if tests else variables


def takes_only_the_pattern(retest: str) -> bool:
    """Tells whether the command learns of its tests from the pattern alone, so that no name can pass for an option."""
    return _PATTERN_VARIABLE in retest and not re.search(r"\$\{?[@*1-9]", retest)


def _build_pattern(tests: Sequence[str]) -> str:
    """Returns a regular expression, in the syntax that JavaScript and Go share, that matches these names whole."""
    escaped = "|".join(re.sub(r"[\\^$.*+?()\[\]{}|/]", r"\\\g<0>", test) for test in tests)
    # vitest reports `suite > test` but matches `suite test`. In XML a name's line breaks have become spaces.
    return "^(?:" + escaped.replace(" > ", " (?:> )?").replace(" ", r"\s") + ")$"
