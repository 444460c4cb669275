"""`worktree path` prints where a worktree is."""

from __future__ import annotations

import click

from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.cli.worktree_names import name_argument
from gitext.project import named_checkouts


@click.command("path", cls=ReplyCommand)
@name_argument
@click.pass_obj
def print_path(session: Session, name: str | None) -> Reply:
    """Print the folder of a worktree, or of the main checkout by its branch."""
    found = named_checkouts.find(session.project, name)
    result = {"name": found.name, "path": found.path, "branch": found.checkout.branch}
    return Reply(result=result, text=found.path, is_for_shell=True)
