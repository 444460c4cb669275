"""`worktree restore` brings a worktree back from the trash."""

from __future__ import annotations

import click

from gitext.cli.commands.worktree.list import describe_worktree
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.workflow.worktrees import trash
from gitext.workflow.worktrees.restore import restore_earlier, restore_worktree


@click.command("restore", cls=ReplyCommand)
@click.argument("name")
@click.pass_obj
def restore(session: Session, name: str) -> Reply:
    """Bring a removed or finished worktree back, and print its path."""
    project = session.project
    if earlier := trash.find_earlier(project, name):
        restored = restore_earlier(project, earlier)
    else:
        restored = restore_worktree(project, trash.resolve_name(project, name))
    return Reply(result=describe_worktree(restored), text=restored.path, is_for_shell=True)
