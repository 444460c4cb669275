"""Holds a range against the evidence that the config requires. It runs nothing and writes no ref."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitext.errors import GitextError, NoAnswer, Refusal
from gitext.gates.verify.passed_checks import require_signed_checks
from gitext.gates.verify.plan_scope import require_plan_scope
from gitext.gates.verify.span import Finding, Span
from gitext.gates.verify.verdicts import find_rejections, has_verdicts, require_approvals
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.records.model import NOTES_PREFIX
from gitext.text import counted
from gitext.value import as_data

Requirement = Callable[[Span], list[Finding]]

_MAX_LINES = 100
_LANDINGS = f"{NOTES_PREFIX}landings"


def judge_evidence(project: Project, base: str | None, tip: str, config: Config) -> None:
    """Raises Refusal for a violation, else NoAnswer for missing evidence. The signers are those at `base`."""
    if required := list_requirements(project, config):
        span = Span(project, base, tip, config)
        if findings := [finding for requirement in required for finding in requirement(span)]:
            raise error_for(findings)


def list_requirements(project: Project, config: Config) -> list[Requirement]:
    """Lists the requirements that the config and the records call for."""
    required: list[Requirement] = []
    if config.verify.signed_checks:
        required.append(require_signed_checks)
    if config.verify.verdicts != "off":
        required.append(require_approvals)
    elif has_verdicts(project):
        required.append(find_rejections)
    # A tie binds whatever the config says, and only a landing record can carry one.
    if config.plans.require != "off" or project.repo.find(_LANDINGS):
        required.append(require_plan_scope)
    return required


def needs_records(config: Config) -> bool:
    return config.verify.signed_checks or config.verify.verdicts != "off" or config.plans.require != "off"


def error_for(findings: Sequence[Finding]) -> GitextError:
    """Makes one error of all the findings. A violation outranks missing evidence, as waiting would not cure it."""
    violations = [finding for finding in findings if not finding.missing]
    missing = [finding for finding in findings if finding.missing]
    parts = [f"has {counted(len(violations), 'violation')}"] if violations else []
    parts += [f"lacks {counted(len(missing), 'piece')} of evidence"] if missing else []
    ordered = [*violations, *missing]
    details = [f"{finding.commit[:12]} {finding.message}" for finding in ordered[:_MAX_LINES]]
    details += [f"and {len(ordered) - _MAX_LINES} more"] if len(ordered) > _MAX_LINES else []
    return (Refusal if violations else NoAnswer)(
        ordered[0].code,
        f"The range {' and '.join(parts)}.",
        details="\n".join(details).split("\n"),
        fields={"findings": as_data(ordered)},
        remediation=ordered[0].remediation,
        retryable=not violations,
    )
