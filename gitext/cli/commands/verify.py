"""`verify` judges a range of commits, and reports to GitHub Actions when it runs there."""

from __future__ import annotations

import sys

import click

from gitext.cli import github_actions
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.errors import GitextError
from gitext.gates.verify import verification
from gitext.gates.verify.span import Finding, Override, error_for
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
        return _reply_or_refuse(verification.verify(session.project, revisions, run=run))
    session.console = github_actions.DefusedConsole()
    try:
        report = verification.verify(session.project, revisions, run=run)
        _tell_github(session, report)
        reply = _reply_or_refuse(report)
    except GitextError as error:
        message, fields = github_actions.defuse([error.message, as_data(error.fields)])
        raise error.replace(message=message, fields=fields) from None
    return Reply(result=github_actions.defuse(as_data(reply.result)), text=github_actions.defuse(reply.text))


def _reply_or_refuse(report: Report) -> Reply:
    overrides = [_describe_override(override) for override in report.overrides]
    if not report.findings:
        return Reply(result=report, text="\n".join([*overrides, *_describe_checks(report), _describe_success(report)]))

    error = error_for(report.findings)
    raise error.with_details(*overrides).replace(fields={**as_data(report), **error.fields})


def _tell_github(session: Session, report: Report) -> None:
    """Prints an annotation for each finding and override, and writes the step's summary."""
    overrides = [_describe_override(override) for override in report.overrides]
    annotations = [
        *(
            github_actions.format_annotation("error", finding.code, _describe_finding(finding))
            for finding in report.findings[:_MAX_ANNOTATIONS]
        ),
        *(github_actions.format_annotation("warning", "OVERRIDE", line) for line in overrides[:_MAX_ANNOTATIONS]),
    ]
    for line in annotations:
        # The runner reads both streams, and --json promises one envelope on standard output.
        print(line, file=sys.stderr if session.wants_json else sys.stdout, flush=True)
    github_actions.add_summary(
        error_for(report.findings).message if report.findings else _describe_success(report),
        {
            "Violations": [_describe_finding(finding) for finding in report.findings if not finding.missing],
            "Missing evidence": [_describe_finding(finding) for finding in report.findings if finding.missing],
            "Overrides": overrides,
            "Checks": _describe_checks(report),
        },
    )


def _describe_success(report: Report) -> str:
    return f"Verified {counted(report.judged, 'commit')}."


def _describe_finding(finding: Finding) -> str:
    return f"{finding.commit[:12]} {finding.message}"


def _describe_checks(report: Report) -> list[str]:
    return [
        f"{result.name} passed {'earlier on the same content' if result.reused else 'here'}."
        for result in report.checks
        if result.passed
    ]


def _describe_override(override: Override) -> str:
    line = f"Override of {excerpt(override.gate)} at {override.commit[:12]} by {excerpt(override.actor)}"
    line += " (signed)" if override.signer else " (not signed by an allowed signer)"
    if override.commits:
        effect = "with their rules waived" if override.signer else "and still judged"
        line += f", {counted(len(override.commits), 'commit')} landed under it {effect}"
    return " ".join(f"{line}: {excerpt(override.reason, 300)}".split())
