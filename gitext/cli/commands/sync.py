"""`sync` exchanges records with the remote."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option, refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.plans.merge import record_sync
from gitext.plans.work import next_plan
from gitext.text import some


@click.command("sync", cls=ReplyCommand)
@click.option(
    "--remote", metavar="NAME|URL", callback=refuse_empty, help="Where to sync.  [default: the default branch's remote]"
)
@dry_run_option
@click.pass_obj
def sync(session: Session, remote: str | None, dry_run: bool) -> Reply:
    """Exchange records with the remote, and restore any that it lost."""
    if not dry_run:
        next_plan.renew_claims(session.project)
    done = record_sync.sync(session.project, remote, dry_run=dry_run)
    lines = []
    if done.received:
        lines.append(f"{'Would receive' if dry_run else 'Received'} from {done.remote}: {some(done.received)}")
    if done.sent:
        lines.append(f"{'Would send' if dry_run else 'Sent'} to {done.remote}: {some(done.sent)}")
    return Reply(result=done, text="\n".join(lines) or f"Nothing new to exchange with {done.remote}.")
