"""Parses the Python and TOML samples of a page. Nothing in them is run."""

from __future__ import annotations

import ast
import re
import textwrap
import warnings

from gitext.checks.docs.page import Sample
from gitext.value import Value


class SampleFault(Value):
    line: int
    """Counted from the sample's first line, which is 1."""
    problem: str


def find_fault(sample: Sample) -> SampleFault | None:
    """Returns the sample's first syntax error, or None if it parses or is in another language."""
    try:
        if sample.language == "toml":
            return _check_toml(sample.code)
        if sample.language in ("python", "python3", "py", "py3", "pycon"):
            is_session = sample.language == "pycon" or sample.code.lstrip().startswith(">>>")
            return _check_session(sample.code) if is_session else _check_python(textwrap.dedent(sample.code))
    except (RecursionError, MemoryError, ValueError) as error:
        return SampleFault(line=1, problem=str(error) or "it nests too deeply")
    return None


def _check_python(code: str) -> SampleFault | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except SyntaxError as error:
        return SampleFault(line=error.lineno or 1, problem=error.msg)
    return None


def _check_session(session: str) -> SampleFault | None:
    import doctest

    for example in doctest.DocTestParser().get_examples(session, "the sample"):
        if fault := _check_python(example.source):
            return fault.replace(line=example.lineno + fault.line)
    return None


def _check_toml(code: str) -> SampleFault | None:
    import tomllib

    try:
        tomllib.loads(code)
    except tomllib.TOMLDecodeError as error:
        # Before Python 3.14 the place is only in the message.
        problem, _, place = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", place)
        return SampleFault(line=int(line[1]) if line else code.count("\n"), problem=problem)
    return None
