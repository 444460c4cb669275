"""Holds a range against the evidence that the config requires. It runs nothing and writes no ref."""

from __future__ import annotations

from collections.abc import Callable

from gitext.gates.verify.passed_checks import require_signed_checks
from gitext.gates.verify.plan_scope import require_plan_scope
from gitext.gates.verify.span import Finding, Span, error_for
from gitext.gates.verify.verdicts import find_rejections, has_verdicts, require_approvals
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.records.model import NOTES_PREFIX

Requirement = Callable[[Span], list[Finding]]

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
