"""`push` publishes a branch with its records."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option, refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.project.console import spell
from gitext.text import counted, shell_word, some
from gitext.workflow.push import list_unpushed_targets, push_branch


@click.command("push", cls=ReplyCommand)
@click.argument("branch", required=False, callback=refuse_empty)
@click.option("--no-wait", is_flag=True, help="Do not wait for CI.")
@click.option("--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Stop waiting for CI after this long.")
@dry_run_option
@click.pass_obj
def push(session: Session, branch: str | None, no_wait: bool, timeout: float | None, dry_run: bool) -> Reply:
    """Push a branch with its records, and wait for CI."""
    pushed = push_branch(session.project, branch, wait=not no_wait, timeout=timeout, dry_run=dry_run, to_fork=True)
    what = f"{counted(pushed.commits, 'commit')} of {pushed.branch} to {pushed.remote}"
    lines = [f"Would push {what}." if dry_run else f"Pushed {what}, which has it at {pushed.commit[:10]}."]
    if pushed.replayed:
        lines.append(f"The remote had moved, so {counted(pushed.replayed, 'commit')} went on top of its tip first.")
    if pushed.deleted:
        lines.append(f"Deleted from {pushed.remote}, as landed: {some(pushed.deleted)}")
    if pushed.ci:
        lines.append("CI passed.")
    if branch is None:
        left = (target for target in list_unpushed_targets(session.project) if target != pushed.branch)
        lines += [spell(f"{target} has unpushed landings too: git repo push {shell_word(target)}") for target in left]
    return Reply(result=pushed, text="\n".join(lines))
