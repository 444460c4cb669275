"""`worktree prune` cleans up the worktrees that are no longer needed."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.workflow.fork_cleanup import prune_with_forks


@click.command("prune", cls=ReplyCommand)
@dry_run_option
@click.pass_obj
def prune(session: Session, dry_run: bool) -> Reply:
    """Clean up the worktrees whose work has landed, or whose folder is gone."""
    pruned = prune_with_forks(session.project, dry_run=dry_run)
    lines = [
        f"{'Would remove' if dry_run else 'Removed'} {worktree.name}: {worktree.reason}." for worktree in pruned.removed
    ]
    lines += [f"Kept {name}: {reason}." for name, reason in pruned.kept.items()]
    return Reply(result=pruned, text="\n".join(lines) or "There are no worktrees.")
