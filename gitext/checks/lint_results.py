"""Judges a linter's run by its report and the baseline, where other checks go by their exit status."""

from __future__ import annotations

from gitext import files
from gitext.checks import logs
from gitext.checks.processes import Outcome
from gitext.checks.ratchet import allowance, baseline, reports
from gitext.project.project import Project
from gitext.text import counted, printable

_FOUND_SOMETHING = 1
_SHOWN_LINES = 40
_ADVICE = "Make `run` print the report that `format` names, and exit with 0 or 1."


def read_findings(name: str, form: str, root: str, outcome: Outcome) -> list[reports.Finding]:
    """Returns a run's findings. Raises Unusable, with a whole sentence, unless the linter ran to its end."""
    if outcome.report is None:
        raise reports.Unusable(outcome.fault)
    output = files.read_bytes(outcome.report) or b""
    files.remove(outcome.report)
    try:
        if outcome.status not in (0, _FOUND_SOMETHING):
            raise reports.Unusable(outcome.fault.removeprefix(f"{name} ").removesuffix("."))
        findings = reports.read(output, form, root)
        if outcome.status and not findings:
            raise reports.Unusable(f"exited with status {outcome.status} but reported no finding")
    except reports.Unusable as cause:
        _add_to_log(outcome, output)
        raise reports.Unusable(f"{name} {cause}. {_ADVICE}") from None
    return findings


def judge_report(project: Project, name: str, form: str, root: str, outcome: Outcome) -> Outcome:
    """Returns the outcome as a failure if the report has findings beyond the baseline, and else as a success."""
    try:
        findings = read_findings(name, form, root, outcome)
        stored = baseline.on_disk(project, root) or {}
    except reports.Unusable as cause:
        return outcome.replace(fault=str(cause), tail=logs.tail(outcome.log))
    except baseline.Damaged as damage:
        return outcome.replace(fault=f"{damage.message} To repair it: {damage.remediation}", tail="")
    counts = allowance.count(findings)
    allowed = allowance.follow_renames(stored.get(name, {}), counts, root)
    if over := allowance.find_excesses(counts, allowed):
        lines = allowance.describe_excesses(over, findings)
        _add_to_log(outcome, printable("\n".join(lines) + "\n").encode())
        fault = f"{name} has {counted(sum(excess.count - excess.allowed for excess in over), 'new finding')}."
        if name not in stored:
            fault += " To start a baseline that allows them: git repo check --baseline"
        elif any(excess.path not in allowed for excess in over) and allowed.keys() - counts.keys():
            fault += " If a file was renamed: git repo check --baseline"
        return outcome.replace(fault=fault, tail="\n".join(shorten(lines)))
    if spare := baseline.total(allowed) - len(findings):
        project.listener.warn(
            f"{name} has {counted(spare, 'finding')} fewer than its baseline. To lower it: git repo check --baseline"
        )
    return outcome.replace(fault="", tail="")


def shorten(lines: list[str]) -> list[str]:
    hidden = len(lines) - _SHOWN_LINES
    return [*lines[:_SHOWN_LINES], f"and {counted(hidden, 'more line')}"] if hidden > 0 else lines


def _add_to_log(outcome: Outcome, text: bytes) -> None:
    with open(outcome.log, "ab") as log:
        log.write(text)
