"""What CI runs: gets the range and the records, and judges them by the base's config."""

from __future__ import annotations

from gitext.checks.results import CheckResult
from gitext.config.loading import CONFIG_PATH, ConfigError
from gitext.config.model import Config
from gitext.contents.judging import judge_contents
from gitext.errors import GitextError, NoAnswer, Refusal
from gitext.git import history, shallow
from gitext.messages.ranges import judge_commits
from gitext.policy.message_rules import MessageFault
from gitext.project import Project
from gitext.sharing import syncing
from gitext.value import Value, as_data
from gitext.verifying import evidence
from gitext.verifying.locating import Ends, locate
from gitext.verifying.span import Finding, Override, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FIRST_STEP = 64


class Report(Value):
    """`checks` are those that `--run` ran or found a pass for."""

    base: str | None
    tip: str
    judged: int
    findings: tuple[Finding, ...]
    overrides: tuple[Override, ...]
    checks: tuple[CheckResult, ...]


def verify(project: Project, revisions: str, *, run: bool) -> Report:
    ends = locate(project, revisions)
    config = _config(project, ends)
    _fetch_records(project, needed=evidence.needs_records(config))
    span = Span(project, ends.base, ends.tip, config)

    results, failures, requirements = [], [], evidence.requirements(project, config)
    if run:
        from gitext.verifying import checked

        results = checked.run_lacking(span)
        failures = checked.failures(span, results)
        requirements = [it for it in requirements if it is not checked.signed_checks]
    findings = [*_broken_config(span), *_bad_messages(span), *_bad_contents(span, run=run), *failures]
    for requirement in requirements:
        findings += _with_enough_history(span, requirement)
    return Report(
        base=span.base,
        tip=span.tip,
        judged=len(span.commits),
        findings=tuple(findings),
        overrides=tuple(span.overrides),
        checks=tuple(results),
    )


def _with_enough_history(span: Span, requirement: evidence.Requirement) -> list[Finding]:
    """The landing of a plan's dependency may lie beyond a shallow clone's boundary."""
    project, step = span.project, _FIRST_STEP
    while True:
        findings = requirement(span)
        may_be_cut_off = any(finding.code == "PLAN_DEPENDENCY" for finding in findings)
        if not (may_be_cut_off and project.remote and shallow.deepen(project.repo, project.remote, step)):
            return findings
        step *= 4


def _config(project: Project, ends: Ends) -> Config:
    """The base's. As in `finish`, the range that adopts gitext or repairs its config goes by its own."""
    try:
        at_base = project.config_at(ends.base) if ends.base else None
    except ConfigError:
        return project.config_at(ends.tip) or Config()
    return at_base or project.config_at(ends.tip) or Config()


def _fetch_records(project: Project, *, needed: bool) -> None:
    if project.remote is None:
        return
    try:
        syncing.fetch(project)
    except GitextError as failure:
        # The records that did not arrive may hold a rejection.
        if needed:
            raise
        project.listener.warn(
            f"The records were not fetched, so overrides and ties to plans may be missing. {failure.message}"
        )


def _broken_config(span: Span) -> list[Finding]:
    try:
        span.project.config_at(span.tip)
    except ConfigError as error:
        fork = span.base and history.merge_base(span.project.repo, span.base, span.tip)
        read = span.project.repo.read_file
        if not fork or read(fork, CONFIG_PATH) != read(span.tip, CONFIG_PATH):
            message = f"{CONFIG_PATH} is not valid: {'; '.join(error.details)}"
            return [Finding(code=error.code, commit=span.tip, message=message, remediation=error.remediation)]
    return []


def _bad_messages(span: Span) -> list[Finding]:
    try:
        judge_commits(span.project, span.judged, span.config, allow_fixups=False)
    except Refusal as refusal:
        offenders: Any = refusal.fields["commits"]
        return [
            Finding(
                code=refusal.code,
                commit=offender["commit"],
                message=offender["subject"] + "".join(f"\n  - {MessageFault(**it)}" for it in offender["faults"]),
                remediation=refusal.remediation,
            )
            for offender in offenders
        ]
    return []


def _bad_contents(span: Span, *, run: bool) -> list[Finding]:
    try:
        judge_contents(span.project, span.judged, span.config, run=run)
    except (Refusal, NoAnswer) as refusal:
        if "findings" not in refusal.fields:
            raise
        offenders: Any = as_data(refusal.fields["findings"])
        message = "\n  ".join([refusal.message, *refusal.details])
        return [
            Finding(code=refusal.code, commit=offenders[0]["commit"], message=message, remediation=refusal.remediation)
        ]
    return []
