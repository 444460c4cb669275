"""Gets a range and its records, and judges them by the base's config. This is what CI runs."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from gitext.checks.results import CheckResult
from gitext.errors import GitextError
from gitext.gates.verify import commit_rules, evidence, passed_checks
from gitext.gates.verify.forge_squashes import ForgeSquashes
from gitext.gates.verify.range_ends import Ends, locate
from gitext.gates.verify.span import Finding, Override, Span, commits_of
from gitext.git import history, remotes
from gitext.git.history import Commit
from gitext.plans.merge import record_sync
from gitext.project.config.loading import CONFIG_PATH, ConfigError
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.records.kinds import OverrideRecord
from gitext.project.records.model import NOTES_PREFIX
from gitext.value import Value

_FIRST_STEP = 64
_OVERRIDES = NOTES_PREFIX + OverrideRecord.NOTES


class Report(Value):
    """What `verify` found. `checks` are those that `--run` ran or found a pass for."""

    base: str | None
    tip: str
    judged: int
    findings: tuple[Finding, ...]
    overrides: tuple[Override, ...]
    checks: tuple[CheckResult, ...]


def verify(project: Project, revisions: str, *, run: bool) -> Report:
    """Judges the range `A..B`. With `run`, it runs the checks that have no trusted pass."""
    ends = locate(project, revisions)
    config = _pick_config(project, ends)
    overrides = project.repo.resolve(_OVERRIDES)
    with ThreadPoolExecutor() as pool:
        commits = pool.submit(commits_of, project, ends.base, ends.tip)
        # Only an override can change this judgement, so it is made while the records are fetched. No check runs yet.
        early = pool.submit(lambda: [] if run else _violations(project, ends, commits.result(), config, run=False))
        _fetch_records(project, needed=evidence.needs_records(config))
        span = Span(project, ends.base, ends.tip, config, commits.result())

    results, failures, requirements = [], [], evidence.list_requirements(project, config)
    if run:
        results = passed_checks.run_lacking(span)
        failures = passed_checks.report_failures(span, results)
        requirements = [rule for rule in requirements if rule is not passed_checks.require_signed_checks]
    violations = early.result()
    if run or span.waived or project.repo.resolve(_OVERRIDES) != overrides:
        violations = _violations(project, ends, span.judged, config, run=run)
    squashes = ForgeSquashes(span)
    findings = [*_judge_config(span), *commit_rules.rejudge_squashes(span, squashes, violations), *failures]
    for requirement in requirements:
        findings += _apply_with_enough_history(span, squashes, requirement)
    return Report(
        base=span.base,
        tip=span.tip,
        judged=len(span.commits),
        findings=tuple(findings),
        overrides=tuple(span.overrides),
        checks=tuple(results),
    )


def _violations(project: Project, ends: Ends, commits: list[Commit], config: Config, *, run: bool) -> list[Finding]:
    return commit_rules.find_violations(project, commits, config, run=run, onto=ends.base)


def _apply_with_enough_history(span: Span, squashes: ForgeSquashes, requirement: evidence.Requirement) -> list[Finding]:
    """Applies a requirement, and deepens a shallow clone while the landing of a dependency may lie beyond it."""
    project, step = span.project, _FIRST_STEP
    while True:
        # A pass is bound to the tip's content, which a pull request's head need not have.
        is_about_tip = requirement is passed_checks.require_signed_checks
        findings = requirement(span) if is_about_tip else squashes.apply(requirement)
        may_be_cut_off = any(finding.code == "PLAN_DEPENDENCY" and not finding.missing for finding in findings)
        if not (may_be_cut_off and project.remote and remotes.deepen(project.repo, project.remote, step)):
            return findings
        step *= 4


def _pick_config(project: Project, ends: Ends) -> Config:
    """Picks the base's config. As in `finish`, the range that adopts gitext or repairs its config goes by its own."""
    try:
        at_base = project.config_at(ends.base) if ends.base else None
    except ConfigError:
        return project.config_at(ends.tip) or Config()
    return at_base or project.config_at(ends.tip) or Config()


def _fetch_records(project: Project, *, needed: bool) -> None:
    if project.remote is None:
        return
    try:
        record_sync.fetch(project)
    except GitextError as failure:
        # The records that did not arrive may hold a rejection.
        if needed:
            raise
        project.listener.warn(
            f"The records were not fetched, so overrides and ties to plans may be missing. {failure.message}"
        )


def _judge_config(span: Span) -> list[Finding]:
    """Returns a finding if the range itself breaks the config."""
    try:
        span.project.config_at(span.tip)
    except ConfigError as error:
        fork = span.base and history.merge_base(span.project.repo, span.base, span.tip)
        read = span.project.repo.read_file
        if not fork or read(fork, CONFIG_PATH) != read(span.tip, CONFIG_PATH):
            message = f"{CONFIG_PATH} is not valid: {'; '.join(error.details)}"
            return [Finding(code=error.code, commit=span.tip, message=message, remediation=error.remediation)]
    return []
