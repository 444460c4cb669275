"""Reads the report that a check may leave at $GITEXT_REPORT: JUnit XML, or the output of `go test`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from gitext.checks.masking import mask
from gitext.value import Value

if TYPE_CHECKING:
    from junitparser import TestCase

CaseState = Literal["passed", "failed", "skipped"]
LARGEST_REPORT = 32 << 20

# A subtest's line is indented, and its parent fails with it. A test's own output may lack a last line break.
_GO_RESULT = re.compile(r"^(?:\S.*)?--- (PASS|FAIL|SKIP): (\w+) \([\d.]+s\)$", re.MULTILINE)
_GO_STATES: dict[str, CaseState] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class Case(Value):
    """One testcase of a report. An error counts as a failure."""

    classname: str
    name: str
    state: CaseState
    is_from_pytest: bool
    seconds: float = 0
    reason: str = ""
    """Why it failed, if that was asked for. It is not masked."""


def read_cases(report: bytes, secrets: Sequence[str], *, with_reasons: bool = False) -> list[Case]:
    """Returns a report's testcases, with the secrets masked. A report that cannot be read has none."""
    if not report:
        return []
    cases = _read_xml(report, with_reasons) or _read_go_output(report)
    if not secrets:
        return cases
    # XML has its own spellings of a value, so masking comes after parsing.
    classnames = mask([case.classname for case in cases], secrets)
    names = mask([case.name for case in cases], secrets)
    return [
        case.replace(classname=classname, name=name)
        for case, classname, name in zip(cases, classnames, names, strict=True)
    ]


def _read_xml(report: bytes, with_reasons: bool) -> list[Case]:
    # This loads an XML parser, which a check that passes seldom needs.
    import junitparser

    try:
        suites = junitparser.JUnitXml.fromstring(report)
        return [
            Case(
                classname=case.classname or "",
                name=case.name,
                state="failed" if case.is_failure or case.is_error else "skipped" if case.is_skipped else "passed",
                is_from_pytest=suite.name == "pytest" or suites.name == "pytest tests",
                seconds=_read_seconds(case),
                reason=_read_reason(case) if with_reasons else "",
            )
            for suite in suites
            for case in suite
            if case.name
        ]
    # Both XML parsers raise a kind of SyntaxError for bad markup, and the next two for an encoding that they lack.
    except (SyntaxError, LookupError, ValueError, RecursionError, junitparser.JUnitXmlError):
        return []


def _read_reason(case: TestCase) -> str:
    return next((result.message or result.text or "" for result in case.result), "")


def _read_seconds(case: TestCase) -> float:
    try:
        return max(0.0, case.time or 0.0)
    except ValueError:
        return 0


def _read_go_output(report: bytes) -> list[Case]:
    results = _GO_RESULT.findall(report.decode(errors="replace"))
    return [Case(classname="", name=name, state=_GO_STATES[word], is_from_pytest=False) for word, name in results]
