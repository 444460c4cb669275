"""Reduces a command's log and its test report to the few lines that matter."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Sequence

from gitext import files
from gitext.checks import failed_tests, junit
from gitext.checks.commands import findings
from gitext.project.project import Project
from gitext.text import counted, excerpt, last_lines, printable
from gitext.value import Value

MOST_FACTS = 6
_LONGEST_FACT = 240
_LONGEST_LINE = 1000
_SEARCHED_BYTES = 1 << 20
_BINARY = "(binary output)"
_REPORT_NAME = re.compile(r"""(?<![^\s='"])[^\s='"]+\.xml\b""")
_TOTALS = re.compile(r"\b\d+ (?:failed|errors? in)\b")
_LAST_LINES = 200


class Brief(Value):
    """What a run comes down to. `findings` and `ending` together are at most MOST_FACTS lines."""

    count: str = ""
    """How many tests failed or how many errors there are, in a few words."""
    findings: tuple[str, ...] = ()
    ending: tuple[str, ...] = ()


class Evidence(Value):
    """What a command that has ended may have left behind."""

    log: str
    report: str
    """The path that it had in $GITEXT_REPORT."""
    words: tuple[str, ...]
    folder: str
    started_ns: int
    """When it started, by the file system's clock."""
    has_failed: bool


def summarise(project: Project, evidence: Evidence) -> Brief:
    """Returns the failing tests of a fresh report, or else those in the log, or else its errors; and its last lines."""
    lines = _read_lines(evidence.log)
    cases = _read_fresh_cases(evidence, lines)
    if failed := [case for case in cases if case.state == "failed"]:
        count = f"{len(failed)} of {counted(len(cases), 'test')} failing"
        return _fit(count, _describe_cases(project, evidence, failed[:MOST_FACTS]), [])
    last = [line for line in lines[-_LAST_LINES:] if any(map(str.isalnum, line))]
    if not evidence.has_failed:
        return _fit("", [], last[-MOST_FACTS:])
    if tests := findings.find_failing_tests(lines):
        totals = [line.strip("= ") for line in last if _TOTALS.search(line)]
        return _fit(counted(len(tests), "failing test"), tests, (totals or last)[-1:])
    if errors := findings.find_errors(lines):
        return _fit(counted(len(errors), "error line"), errors, last[-2:])
    return _fit("", [], last[-MOST_FACTS:])


def _fit(count: str, found: Sequence[str], ending: Sequence[str]) -> Brief:
    """Takes as many of the first findings as the ending leaves room for, and shows no line twice."""
    shown = found[: MOST_FACTS - len(ending)]
    rest = dict.fromkeys(line for line in ending if line not in shown)
    return Brief(count=count, findings=_shorten(shown), ending=_shorten(rest))


def _shorten(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(excerpt(printable(" ".join(line.split())), _LONGEST_FACT) for line in lines)


def _read_lines(log: str) -> list[str]:
    """Returns the lines of a log, or of both ends of a long one, as a terminal would leave them."""
    # The status must be told even if the command has deleted its own log.
    with contextlib.suppress(FileNotFoundError), open(log, "rb") as file:
        content = file.read(_SEARCHED_BYTES)
        end = os.fstat(file.fileno()).st_size - _SEARCHED_BYTES
        if end > _SEARCHED_BYTES:
            file.seek(end)
            content += b"\n"
        text = (content + file.read(_SEARCHED_BYTES)).decode(errors="replace")
        lines = (line[:_LONGEST_LINE] for line in last_lines(text, text.count("\n") + 1))
        return [_BINARY if "\0" in line or line.count("\ufffd") * 4 > len(line) else line for line in lines]
    return []


def _read_fresh_cases(evidence: Evidence, lines: Sequence[str]) -> list[junit.Case]:
    """Returns the cases of each report that the run has written, and that its words or its last lines name."""
    named = [word.rpartition("=")[2] for word in evidence.words if word.endswith(".xml")]
    named += _REPORT_NAME.findall("\n".join([*evidence.words, *lines[-_LAST_LINES:]]))
    paths = dict.fromkeys(os.path.realpath(os.path.join(evidence.folder, name)) for name in [evidence.report, *named])
    reports = (_read_if_fresh(path, evidence.started_ns) for path in paths)
    return [case for report in reports for case in junit.read_cases(report, (), with_reasons=True)]


def _read_if_fresh(path: str, started_ns: int) -> bytes:
    with contextlib.suppress(OSError):
        found = os.stat(path)
        # An old file may be dated in the future, and a restored one keeps its old date.
        is_fresh = min(found.st_mtime_ns, found.st_ctime_ns) >= started_ns
        if is_fresh and os.path.isfile(path) and found.st_size <= junit.LARGEST_REPORT:
            return files.read_bytes(path) or b""
    return b""


def _describe_cases(project: Project, evidence: Evidence, cases: Sequence[junit.Case]) -> list[str]:
    names = failed_tests.name_cases(project, project.checkout_root(), " ".join(evidence.words), cases)
    described = []
    for case in cases:
        name = names[case] if names[case] != case.name else f"{case.classname} {case.name}"
        reason = " ".join(last_lines(case.reason.strip().partition("\n")[0][:_LONGEST_LINE], 1))
        described.append(f"{name}: {reason}" if reason else name)
    return described
