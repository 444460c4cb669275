"""Requires that the last commit's content has passed the push-stage checks."""

from __future__ import annotations

from gitext.checks import gate, inputs, passes
from gitext.checks.copies import Copies
from gitext.checks.results import FAILED, CheckResult
from gitext.checks.slots import Slots
from gitext.gates.verify.span import Finding, Span
from gitext.project.config.model import checks_of
from gitext.project.records.kinds import CheckRecord
from gitext.project.records.signatures import KEY_SETTING, SIGNERS_PATH

_TO_SIGN = (
    f"On that commit, with {KEY_SETTING} set to an allowed key: git repo check --clean --no-cache && git repo sync"
)


def require_signed_checks(span: Span) -> list[Finding]:
    """Returns a finding for each check that has no signed pass."""
    if span.tip == span.base or span.tip in span.waived:
        return []
    findings = []
    for name, tree in _input_trees(span).items():
        run = _signed_run(span, name, tree)
        if run is None:
            message = f"The check {name} has no result that a key in the base's {SIGNERS_PATH} signed."
            findings.append(
                Finding(code="CHECK_UNKNOWN", commit=span.tip, message=message, remediation=_TO_SIGN, missing=True)
            )
        elif run.result == "fail":
            findings.append(_failure(span, name, f"The check {name} failed when {run.actor} ran it."))
    return findings


def run_lacking(span: Span) -> list[CheckResult]:
    """Runs each check that has no pass from an allowed signer or from this clone."""
    project, config = span.project, span.config
    own = passes.Passes(project, config, Copies(project, config).digest(), passes.COMMITTED, span.tip)
    results = {}
    for name, tree in _input_trees(span).items():
        results[name] = own.produced_here(name, tree)
        if (run := _signed_run(span, name, tree)) and run.result == "pass":
            results[name] = passes.mark_reused(results[name], run.seconds)
    if lacking := [name for name, result in results.items() if not result.passed]:
        # Left to itself, a gate would trust the signers on the default branch, which may be the range's own.
        checks = gate.Gate(project, span.tip, config, lacking, reuse=False)
        results |= {result.name: result for result in checks.run(Slots(project, config))}
    return list(results.values())


def report_failures(span: Span, results: list[CheckResult]) -> list[Finding]:
    """Returns a finding for each result that is no pass."""
    return [
        _failure(span, result.name, f"{result.reason}\n{result.tail}".strip()).replace(
            code="CHECK_FAILED" if result.state == FAILED else "CHECK_STALE", missing=result.state != FAILED
        )
        for result in results
        if not result.passed
    ]


def _input_trees(span: Span) -> dict[str, str]:
    """Returns the tree of inputs of each push-stage check, by name."""
    names = checks_of(span.config, "push")
    return inputs.trees(span.project, span.project.repo.tree_of(span.tip), names, span.config)


def _signed_run(span: Span, name: str, tree: str) -> CheckRecord | None:
    return passes.find_signed_run(span.project, span.config, span.signers, name, tree)


def _failure(span: Span, name: str, message: str) -> Finding:
    remediation = f"Fix it, and try it with: git repo check --clean {name}"
    return Finding(code="CHECK_FAILED", commit=span.tip, message=message, remediation=remediation)
