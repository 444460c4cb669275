"""`verify` judges a range of commits, and reports to GitHub Actions when it runs there."""

from __future__ import annotations

import sys

import click

from gitext.cli import github_actions
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.errors import GitextError
from gitext.gates.verify import evidence, verification
from gitext.gates.verify.span import Finding, Override
from gitext.gates.verify.verification import Report
from gitext.text import counted, excerpt
from gitext.value import as_data

# GitHub shows this many annotations of each level for a step.
_MAX_ANNOTATIONS = 10


@click.command("verify", cls=ReplyCommand)
@click.argument("revisions", metavar="A..B")
@click.option("--run", is_flag=True, help="Run the push-stage checks that have no result for B's content.")
@click.pass_obj
def verify(session: Session, revisions: str, run: bool) -> Reply:
    """Judge the commits that B reaches and A does not, by A's config. This is what CI runs."""
    if not github_actions.is_running():
        return _reply(verification.verify(session.project, revisions, run=run))
    session.console = github_actions.DefusedConsole()
    try:
        report = verification.verify(session.project, revisions, run=run)
        _tell_github(session, report)
        reply = _reply(report)
    except GitextError as error:
        error.message, error.fields = github_actions.defused([error.message, as_data(error.fields)])
        raise
    return Reply(result=github_actions.defused(as_data(reply.result)), text=github_actions.defused(reply.text))


def _reply(report: Report) -> Reply:
    overrides = [_override_line(override) for override in report.overrides]
    if not report.findings:
        return Reply(result=report, text="\n".join([*overrides, *_check_lines(report), _passed(report)]))

    error = evidence.error_for(report.findings)
    error.details += overrides
    error.fields = as_data(report) | error.fields
    raise error


def _tell_github(session: Session, report: Report) -> None:
    overrides = [_override_line(override) for override in report.overrides]
    annotations = [
        *(github_actions.annotation("error", it.code, _finding_line(it)) for it in report.findings[:_MAX_ANNOTATIONS]),
        *(github_actions.annotation("warning", "OVERRIDE", line) for line in overrides[:_MAX_ANNOTATIONS]),
    ]
    for line in annotations:
        # The runner reads both streams, and --json promises one envelope on standard output.
        print(line, file=sys.stderr if session.wants_json else sys.stdout, flush=True)
    github_actions.add_summary(
        evidence.error_for(report.findings).message if report.findings else _passed(report),
        {
            "Violations": [_finding_line(finding) for finding in report.findings if not finding.missing],
            "Missing evidence": [_finding_line(finding) for finding in report.findings if finding.missing],
            "Overrides": overrides,
            "Checks": _check_lines(report),
        },
    )


def _passed(report: Report) -> str:
    return f"Verified {counted(report.judged, 'commit')}."


def _finding_line(finding: Finding) -> str:
    return f"{finding.commit[:12]} {finding.message}"


def _check_lines(report: Report) -> list[str]:
    return [
        f"{result.name} passed {'earlier on the same content' if result.reused else 'here'}."
        for result in report.checks
        if result.passed
    ]


def _override_line(override: Override) -> str:
    line = f"Override of {excerpt(override.gate)} at {override.commit[:12]} by {excerpt(override.actor)}"
    line += " (signed)" if override.signer else " (not signed by an allowed signer)"
    if override.commits:
        effect = "with their rules waived" if override.signer else "and still judged"
        line += f", {counted(len(override.commits), 'commit')} landed under it {effect}"
    return " ".join(f"{line}: {excerpt(override.reason, 300)}".split())
