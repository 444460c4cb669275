"""`push`."""

from __future__ import annotations

import click

from gitext.cli.command import Reply, Session, command, dry_run_option
from gitext.cli.plain import push as plain_push


@command("push")
@click.argument("branch", required=False)
@click.option("--no-wait", is_flag=True, help="Do not wait for CI.")
@click.option("--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Stop waiting for CI after this long.")
@dry_run_option
def push(session: Session, branch: str | None, no_wait: bool, timeout: float | None, dry_run: bool) -> Reply:
    """Push a branch with its records, and wait for CI."""
    return plain_push.run(session, branch, no_wait=no_wait, timeout=timeout, dry_run=dry_run)
