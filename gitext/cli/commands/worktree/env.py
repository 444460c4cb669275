"""`worktree env` prints a worktree's variables for a shell."""

from __future__ import annotations

import click

from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.cli.worktree_names import name_argument
from gitext.project import named_checkouts, ports
from gitext.text import shell_word


@click.command("env", cls=ReplyCommand)
@name_argument
@click.pass_obj
def env(session: Session, name: str | None) -> Reply:
    """Print GITEXT_PORT and GITEXT_WORKTREE for a shell to evaluate."""
    found = named_checkouts.find(session.project, name)
    variables = ports.worktree_variables(session.project, found.path)
    lines = [f"export {variable}={shell_word(text)}" for variable, text in variables.items()]
    return Reply(result=variables, text="\n".join(lines), is_for_shell=True)
