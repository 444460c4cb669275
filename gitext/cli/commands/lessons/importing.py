"""`lessons import` reads lessons from Markdown files."""

from __future__ import annotations

import click

from gitext.cli.commands.plan.importing import paths_argument, run_import
from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session


@click.command("import", cls=ReplyCommand)
@paths_argument
@click.option("--replace", is_flag=True, help="Take a file's text even if the stored lesson differs or was removed.")
@dry_run_option
@click.pass_obj
def import_lessons(session: Session, paths: tuple[str, ...], replace: bool, dry_run: bool) -> Reply:
    """Read lessons from Markdown files or folders. Plans among them are imported as by plan import."""
    return run_import(session, paths, lessons=True, replace=replace, dry_run=dry_run)
