"""Reads the JUnit XML report that a check may leave at $GITEXT_REPORT."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from gitext.checks.masking import mask
from gitext.value import Value

CaseState = Literal["passed", "failed", "skipped"]


class Case(Value):
    """One testcase of a report. An error counts as a failure."""

    classname: str
    name: str
    state: CaseState
    is_from_pytest: bool


def read_cases(report: bytes, secrets: Sequence[str]) -> list[Case]:
    """Returns a report's testcases, with the secrets masked. A report that cannot be read has none."""
    if not report:
        return []
    # This loads an XML parser, which a check that passes does not need.
    import junitparser

    try:
        suites = junitparser.JUnitXml.fromstring(report)
        cases = [
            Case(
                classname=case.classname or "",
                name=case.name,
                state="failed" if case.is_failure or case.is_error else "skipped" if case.is_skipped else "passed",
                is_from_pytest=suite.name == "pytest" or suites.name == "pytest tests",
            )
            for suite in suites
            for case in suite
            if case.name
        ]
    # Both XML parsers raise a kind of SyntaxError for bad markup, and the next two for an encoding that they lack.
    except (SyntaxError, LookupError, ValueError, RecursionError, junitparser.JUnitXmlError):
        return []
    if not secrets:
        return cases
    # XML has its own spellings of a value, so masking comes after parsing.
    classnames = mask([case.classname for case in cases], secrets)
    names = mask([case.name for case in cases], secrets)
    return [
        case.replace(classname=classname, name=name)
        for case, classname, name in zip(cases, classnames, names, strict=True)
    ]
