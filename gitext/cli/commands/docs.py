"""`docs` updates the docs index and checks the pages."""

from __future__ import annotations

import click

from gitext.checks.docs.check import check_docs
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.text import counted


@click.command("docs", cls=ReplyCommand)
@click.option("--check", is_flag=True, help="Change nothing, and also fail if the index is out of date.")
@click.pass_obj
def docs(session: Session, check: bool) -> Reply:
    """Update the docs index, and check links, anchors and code samples."""
    checked = check_docs(session.project, write=not check)
    updated = f"Updated the index in {checked.written}.\n" if checked.written else ""
    return Reply(result=checked, text=f"{updated}Found no problem in {counted(checked.pages, 'page')}.")
