"""Starts the lint baseline, or lowers it to what the linters find now."""

from __future__ import annotations

import os

from gitext import files
from gitext.checks import feedback, holds, in_place, jobs, lint_results, logs
from gitext.checks.processes import Outcome
from gitext.checks.ratchet import allowance, baseline, renames, reports
from gitext.checks.ratchet.baseline import Allowance, Baseline, Section
from gitext.checks.results import describe_failure
from gitext.checks.slots import Slots
from gitext.errors import Refusal, UsageError
from gitext.git import history
from gitext.project import override
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.config.model import BASELINE_PATH, Config
from gitext.project.project import Project
from gitext.text import some
from gitext.value import Value

# Renewing a sketch at every edit would fill diffs with noise.
_STILL_FITS = 0.8


class Tally(Value):
    """How many findings a check allows. `before` is None for a check that had no baseline."""

    name: str
    before: int | None
    after: int


class Written(Value):
    path: str
    changed: bool
    checks: tuple[Tally, ...]


def write(project: Project, wanted: list[str], *, fix: bool, allow_more: bool) -> Written:
    """Runs the linters and writes their counts to the baseline. On any error the file is as it was."""
    if allow_more:
        override.refuse_agent(project, "raise the lint baseline")
    root = project.checkout_root()
    config = project.checkout_config()
    forms = _choose_linters(config, wanted)
    past = _find_past_commits(project)
    stored = baseline.on_disk(project, root)
    current = _complete_baseline(project, stored, past)
    if fix:
        in_place.fix(project, root, config, list(forms))

    def run_linters() -> dict[str, Outcome]:
        with Slots(project, config) as slots:
            return jobs.run_commands(project, root, list(forms), config, slots)

    outcomes = holds.repeat_if_preempted(project, run_linters)

    result = {name: section for name, section in current.items() if name in _list_formats(config)}
    for name, form in forms.items():
        findings = _require_findings(name, form, root, outcomes[name])
        counts = allowance.count(findings)
        allowed = allowance.follow_renames(
            current.get(name, {}), counts, root, lambda path: renames.sketches_at(project.repo, past, path)
        )
        if name in current and not allow_more and (over := allowance.find_excesses(counts, allowed)):
            raise _refuse_raise(name, over, findings)
        result[name] = _build_section(root, counts, allowed)
    if result != stored:
        files.remove_drafts(os.path.join(root, BASELINE_PATH))
        files.rewrite(os.path.join(root, BASELINE_PATH), baseline.render(result))
    before = {name: baseline.total(section) for name, section in current.items()}
    tallies = (Tally(name=name, before=before.get(name), after=baseline.total(result[name])) for name in forms)
    return Written(path=BASELINE_PATH, changed=result != stored, checks=tuple(tallies))


def _list_formats(config: Config | None) -> dict[str, str]:
    """Returns the report format of each check that has one."""
    return {name: check.format for name, check in config.checks.items() if check.format} if config else {}


def _choose_linters(config: Config, wanted: list[str]) -> dict[str, str]:
    forms = _list_formats(config)
    plain = [name for name in feedback.choose_checks(config, wanted) if name not in forms]
    if not forms or (wanted and plain):
        raise UsageError(
            "CHECK_HAS_NO_FORMAT",
            f"{some(plain)} has no `format`." if wanted else "No check has a `format`, so there is nothing to count.",
            remediation=f'Add format = "ruff" or format = "sarif" to the linter\'s table in {CONFIG_PATH}',
        )
    return {name: forms[name] for name in wanted or forms}


def _find_past_commits(project: Project) -> list[str]:
    """Returns HEAD, and then the commit at which it left the default branch."""
    head, default = project.repo.resolve("HEAD"), project.default_or_upstream_tip()
    fork = head and default and history.merge_base(project.repo, head, default)
    return list(dict.fromkeys(filter(None, (head, fork))))


def _complete_baseline(project: Project, stored: Baseline | None, past: list[str]) -> Baseline:
    """Adds what has landed to the stored baseline, so that deleting all or part of the file does not reset it."""
    try:
        landed = baseline.at(project, past[-1]) if past else None
    except baseline.Damaged:
        landed = None
    if landed is None:
        return stored or {}
    clean: Baseline = {name: {} for name in _list_formats(project.config_at(past[-1]))}
    return clean | landed | (stored or {})


def _require_findings(name: str, form: str, root: str, outcome: Outcome) -> list[reports.Finding]:
    try:
        return lint_results.read_findings(name, form, root, outcome)
    except reports.Unusable as cause:
        raise Refusal(
            "CHECK_FAILED",
            f"The check {name} gave no usable report, so the baseline is unchanged.",
            details=describe_failure(str(cause), logs.tail(outcome.log), outcome.log),
            fields={"log": outcome.log},
            remediation=f"Repair the check, and try it with: git repo check {name}",
        ) from None


def _build_section(root: str, counts: allowance.Counts, former: Section) -> Section:
    section = {}
    for path, rules in counts.items():
        sketch = renames.sketch_on_disk(root, path)
        if path in former and renames.likeness(former[path].sketch, sketch) >= _STILL_FITS:
            sketch = former[path].sketch
        section[path] = Allowance(counts=rules, sketch=sketch)
    return section


def _refuse_raise(name: str, over: list[allowance.Excess], findings: list[reports.Finding]) -> Refusal:
    return Refusal(
        "BASELINE_RAISED",
        f"{name} has new findings and counts only go down, so the baseline is unchanged.",
        details=[
            *lint_results.shorten(allowance.describe_excesses(over, findings)),
            "After a linter upgrade, a person can raise it with: git repo check --baseline --allow-more",
        ],
        fields={"check": name, "over": over},
        remediation="Fix them, and then: git repo check --baseline",
    )
