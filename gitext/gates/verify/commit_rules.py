"""Judges the messages and contents of a range's commits, and returns the refusals as findings."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gitext.errors import NoAnswer, Refusal
from gitext.forge.gitea import Gitea
from gitext.forge.remote_forge import open_forge
from gitext.gates.contents.gate import judge_contents
from gitext.gates.messages.forge_squash import judge_forge_squash
from gitext.gates.messages.presets import MessageFault, rules_for
from gitext.gates.messages.ranges import judge_commits
from gitext.gates.verify.forge_squashes import ForgeSquashes
from gitext.gates.verify.span import Finding, Span
from gitext.git.history import Commit
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import excerpt
from gitext.value import as_data


def find_violations(
    project: Project, commits: list[Commit], config: Config, *, run: bool, onto: str | None
) -> list[Finding]:
    # The messages are judged while git lists what the commits add.
    with ThreadPoolExecutor() as pool:
        bad_messages = pool.submit(_judge_messages, project, commits, config)
        bad_contents = _judge_contents(project, commits, config, run=run, onto=onto)
    return [*bad_messages.result(), *bad_contents]


def rejudge_squashes(span: Span, squashes: ForgeSquashes, findings: list[Finding]) -> list[Finding]:
    """Judges each refused message again as a forge's own, if its commit proves to be the squash of a pull request."""
    commits = {commit.id: commit for commit in span.commits}
    rejudged = []
    for finding in findings:
        request = squashes.trace(commits[finding.commit]) if finding.code == "MESSAGE_REFUSED" else None
        if request is None:
            rejudged.append(finding)
            continue
        squash = commits[finding.commit]
        forge, rules = open_forge(span.project, span.config), rules_for(span.config.commit)
        may_be_giteas = forge is None or isinstance(forge, Gitea)
        if faults := judge_forge_squash(squash.message, request.commits, rules, may_be_giteas=may_be_giteas):
            rejudged.append(finding.replace(message=_describe_faults(excerpt(squash.subject, 100), faults)))
        rejudged += _judge_messages(span.project, request.judged, span.config)
    return rejudged


def _describe_faults(subject: str, faults: list[MessageFault]) -> str:
    return subject + "".join(f"\n  - {fault}" for fault in faults)


def _judge_messages(project: Project, commits: list[Commit], config: Config) -> list[Finding]:
    try:
        judge_commits(project, commits, config, allow_fixups=False)
    except Refusal as refusal:
        offenders: Any = refusal.fields["commits"]
        return [
            Finding(
                code=refusal.code,
                commit=offender["commit"],
                message=_describe_faults(offender["subject"], [MessageFault(**fault) for fault in offender["faults"]]),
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
