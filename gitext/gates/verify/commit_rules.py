"""Judges the messages and contents of a range's commits, and returns the refusals as findings."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gitext.errors import NoAnswer, Refusal
from gitext.gates.contents.gate import judge_contents
from gitext.gates.messages.presets import MessageFault
from gitext.gates.messages.ranges import judge_commits
from gitext.gates.verify.span import Finding
from gitext.git.history import Commit
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.value import as_data


def find_violations(
    project: Project, commits: list[Commit], config: Config, *, run: bool, onto: str | None
) -> list[Finding]:
    # The messages are judged while git lists what the commits add.
    with ThreadPoolExecutor() as pool:
        bad_messages = pool.submit(_judge_messages, project, commits, config)
        bad_contents = _judge_contents(project, commits, config, run=run, onto=onto)
    return [*bad_messages.result(), *bad_contents]


def _judge_messages(project: Project, commits: list[Commit], config: Config) -> list[Finding]:
    try:
        judge_commits(project, commits, config, allow_fixups=False)
    except Refusal as refusal:
        offenders: Any = refusal.fields["commits"]
        return [
            Finding(
                code=refusal.code,
                commit=offender["commit"],
                message=offender["subject"] + "".join(f"\n  - {MessageFault(**fault)}" for fault in offender["faults"]),
                remediation=refusal.remediation,
            )
            for offender in offenders
        ]
    return []


def _judge_contents(
    project: Project, commits: list[Commit], config: Config, *, run: bool, onto: str | None
) -> list[Finding]:
    try:
        judge_contents(project, commits, config, run=run, onto=onto)
    except (Refusal, NoAnswer) as refusal:
        if "findings" not in refusal.fields:
            raise
        offenders: Any = as_data(refusal.fields["findings"])
        message = "\n  ".join([refusal.message, *refusal.details])
        return [
            Finding(code=refusal.code, commit=offenders[0]["commit"], message=message, remediation=refusal.remediation)
        ]
    return []
