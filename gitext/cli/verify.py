"""`verify` and `verdict`."""

from __future__ import annotations

import sys

from gitext.cli import github_actions
from gitext.cli.command import Reply, Session, argument, choice, command, option
from gitext.errors import GitextError
from gitext.gates.verify import evidence, verdicts, verification
from gitext.gates.verify.span import Finding, Override
from gitext.gates.verify.verification import Report
from gitext.project.records.kinds import VerdictRecord
from gitext.text import counted, excerpt
from gitext.value import as_data

# GitHub shows this many annotations of each level for a step.
_MAX_ANNOTATIONS = 10


@command("verify")
@argument("revisions", metavar="A..B")
@option("--run", is_flag=True, help="Run the push-stage checks that have no result for B's content.")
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


@command("verdict")
@argument("decision", type=choice(["approve", "reject"]))
@argument("revisions", metavar="[COMMIT | A..B]", default="HEAD")
@option("--note", default="", help="Say why. It is shared with the record.")
def verdict(session: Session, decision: str, revisions: str, note: str) -> Reply:
    """Record your review of the change that a commit makes, or that each commit of a range makes."""
    commits = verdicts.reviewed_commits(session.project, revisions)
    records = verdicts.give(session.project, commits, decision, note.strip())
    return Reply(result={"verdicts": records}, text="\n".join(map(_verdict_line, records)))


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


def _verdict_line(record: VerdictRecord) -> str:
    decision = "Approved" if record.verdict == "approve" else "Rejected"
    role = "its author" if record.from_author else "not its author"
    return (
        f"{decision} {record.subject[:12]} as {record.actor}, {role}; {'signed' if record.signature else 'unsigned'}."
    )
