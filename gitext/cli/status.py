"""`status`."""

from __future__ import annotations

import sys
import time

import click

from gitext.cli.command import Reply, Session, command
from gitext.cli.plain import status as plain_status
from gitext.errors import UsageError
from gitext.status.overview import overview

_WATCH_SECONDS = 2


@command("status")
@click.option("--watch", is_flag=True, help="Keep it up to date until Ctrl-C.")
def status(session: Session, watch: bool) -> Reply:
    """Show each worktree's owner, changes, checks and place in the queue, and what waits on a person."""
    if not watch:
        return plain_status.run(session)
    if session.wants_json:
        raise UsageError(
            "USAGE", "--json prints one envelope, so it cannot watch.", remediation="git repo status --json"
        )
    shown = None
    while True:
        current = overview(session.project)
        if current != shown:
            click.clear()
            session.show(plain_status.reply(current))
            sys.stdout.flush()
            shown = current
        time.sleep(_WATCH_SECONDS)
