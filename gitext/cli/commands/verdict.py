"""`verdict` records a review of commits."""

from __future__ import annotations

import click

from gitext.cli.options import refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.gates.verify import verdicts
from gitext.project.records.kinds import VerdictRecord
from gitext.workflow import branch_review


@click.command("verdict", cls=ReplyCommand)
@click.argument("decision", type=click.Choice(["approve", "reject"]))
@click.argument("revisions", metavar="[NAME | COMMIT | A..B]", default="HEAD", callback=refuse_empty)
@click.option("--note", default="", help="Say why. It is shared with the record.")
@click.pass_obj
def verdict(session: Session, decision: str, revisions: str, note: str) -> Reply:
    """Record your review of a worktree's own commits, of one commit or of each commit of a range."""
    commits = branch_review.list_reviewed_commits(session.project, revisions)
    records = verdicts.record_verdicts(session.project, commits, decision, note.strip())
    return Reply(result={"verdicts": records}, text="\n".join(map(_describe_verdict, records)))


def _describe_verdict(record: VerdictRecord) -> str:
    decision = "Approved" if record.verdict == "approve" else "Rejected"
    role = "its author" if record.from_author else "not its author"
    return (
        f"{decision} {record.subject[:12]} as {record.actor}, {role}; {'signed' if record.signature else 'unsigned'}."
    )
