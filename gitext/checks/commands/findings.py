"""Picks the failing tests and the errors out of what a command has printed."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from gitext.value import Value

_MOST_REASON_LINES = 3


class Layout(Value):
    """How one test runner prints failures, as patterns for the start of a line."""

    failure: str
    """Says that the test in its first group has failed. A second group may have the reason."""
    section: str
    """Opens the output of the test in its first group. Without that group, it only closes the section before."""
    reason: str
    """Starts the reason within a section, with its first group."""
    sequel: str = r"(?!)"
    """Goes on with the reason, with its first group."""


_JEST = r"  ● (?!Console$|Validation |Deprecation )(.+)"
_VITEST = r" FAIL  (.+ > .+|\S+(?= \[ ))"
_UNITTEST = r"(?:FAIL|ERROR): (\w+ \([\w.]+\).*)"
_LAYOUTS = {
    "pytest": Layout(
        failure=r"(?:FAILED|ERROR) (\S+\.py(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - (.*))?$",
        section=r"_+ (?:ERROR (?:collecting|at \w+ of) )?(?!_ )(.+?) _+$|=+ ",
        reason=r"E {3,}(\S.*)",
    ),
    "unittest": Layout(failure=_UNITTEST, section=_UNITTEST, reason=r"([\w.]*(?:Error|Exception)\b.*)"),
    "cargo": Layout(
        failure=r"test (.+?)(?: - should panic)? \.\.\. FAILED$|---- (.+) stdout ----$",
        section=r"---- (.+) stdout ----$|failures:$",
        reason=r"thread '.*panicked at (.+)|(Error: .+|note: test did not panic.*)",
        sequel=r"(?!note: |stack backtrace)\s*(\S.*)",
    ),
    "go": Layout(
        failure=r"\s*--- FAIL: (\S+) \(",
        section=r"\s*(?:--- FAIL:|=== (?:RUN|NAME|CONT)) +(\S+)|\s*--- (?:PASS|SKIP)|FAIL|ok ",
        reason=r"\s+(\S+\.go:\d+:.*)|(panic: .+)",
        sequel=r" {8}\s*(?!--- )(\S.*)",
    ),
    "jest": Layout(
        failure=_JEST,
        section=_JEST,
        reason=r"    (?!expect\(.*\)\.to(?:Be|Equal|StrictEqual)\()(\S.*)",
        sequel=r"    ((?:Expected|Received|[-+] ).*)",
    ),
    "vitest": Layout(failure=_VITEST, section=_VITEST, reason=r"(\w*Error\b.*)"),
}

_ERROR = re.compile(
    r"""(?x)
    (?i:\b(?:error|fatal|panic))(?:\[\w+\]|\ [A-Z]+\d+)?:\  # most compilers, and git
    | ^[\w.]*(?:Error|Exception)(?::|$)                     # an uncaught exception
    | ^\S+\.\w+:\d+:\d+:\ (?!warning|note|\s)               # Go and many linters
    | ^\s*(?:\[?(?:ERROR|FATAL)\b|npm\ (?:error|ERR!)|not\ ok\ )
    | ^\s+\d+:\d+\s+error\s
    | ^g?make(?:\[\d+\])?:\ \*\*\*
    | undefined\ reference\ to | :\ (?:command\ )?not\ found$ | Segmentation\ fault
    """
)
# Trying each pattern on each line of a long log would take seconds.
_SUSPECT = re.compile(r"rror|ERR|FAIL|atal|FATAL|anic|xception|:\d+:\d+: |not ok|\*\*\*|reference|not found|fault")
# Rust's compiler and Ruff put the place under the message, and Ruff's starts with a rule's code, not with "error".
_PLACE = re.compile(r" *--> (.+:\d+:\d+)$")
_REMARKS = ("warning", "note", "help")
_MARKS_OF_TESTS = ("FAIL", "ERROR", "●")


def find_failing_tests(lines: Sequence[str]) -> list[str]:
    """Returns a line for each test that a known runner calls failed, with the reason if there is one."""
    marked = [line for line in lines if any(map(line.__contains__, _MARKS_OF_TESTS)) or line.startswith("---- ")]
    found: list[str] = []
    for runner, layout in _LAYOUTS.items():
        failures = [_list_groups(match) for match in map(re.compile(layout.failure).match, marked) if match]
        if not failures:
            continue
        reasons = _read_reasons(layout, lines)
        # Go fails a test along with its subtest.
        parents = {name.rpartition("/")[0] for name, *_ in failures} if runner == "go" else set()
        for name, *short_reason in failures:
            reason = reasons.get(_name_pytest_section(name) if runner == "pytest" else name) or "".join(short_reason)
            if reason or name not in parents:
                found.append(f"{name}: {reason}" if reason else name)
    return list(dict.fromkeys(found))


def find_errors(lines: Sequence[str]) -> list[str]:
    """Returns the lines that tell of an error, in their order and each once."""
    errors = []
    for line, following in itertools.pairwise([*lines, ""]):
        if (place := _PLACE.match(following)) and not line.startswith(_REMARKS):
            errors.append(f"{place[1]}: {line}")
        elif _SUSPECT.search(line) and _ERROR.search(line):
            errors.append(line)
    return list(dict.fromkeys(errors))


def _read_reasons(layout: Layout, lines: Sequence[str]) -> dict[str, str]:
    """Returns the first reason in each section, by the section's name."""
    section, reason, sequel = map(re.compile, (layout.section, layout.reason, layout.sequel))
    reasons: dict[str, str] = {}
    name = ""
    for number, line in enumerate(lines, 1):
        if opening := section.match(line):
            name = "".join(_list_groups(opening))
        elif name and name not in reasons and (start := reason.match(line)):
            rest = itertools.takewhile(bool, map(sequel.match, lines[number : number + _MOST_REASON_LINES]))
            reasons[name] = " ".join(_list_groups(match)[0] for match in (start, *rest) if match)
    return reasons


def _name_pytest_section(node_id: str) -> str:
    """Turns `tests/a.py::Prices::test_sum` into `Prices.test_sum`. A file that cannot be loaded goes by its path."""
    return node_id.partition("::")[2].replace("::", ".") or node_id


def _list_groups(match: re.Match[str]) -> list[str]:
    return [group for group in match.groups() if group]
