"""`lessons check` names the lessons that need attention."""

from __future__ import annotations

import click

from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.plans.lessons import review


@click.command("check", cls=ReplyCommand)
@click.pass_obj
def check(session: Session) -> Reply:
    """Name globs that match no file (exit 1), and lessons that should become a check."""
    findings = review.check(session.project)
    return Reply(
        result={"findings": findings},
        text="\n".join(f"{finding.slug}: {finding.problem}" for finding in findings) or "No lesson needs attention.",
        status=int(any(finding.kind == "unmatched" for finding in findings)),
    )
