"""`worktree remove` moves a worktree to the trash."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.project import registry
from gitext.project.console import spell
from gitext.text import shell_word
from gitext.workflow.landing.cancellation import withdraw_and_remove


@click.command("remove", cls=ReplyCommand)
@click.argument("name")
@click.option("--force", is_flag=True, help="Move uncommitted changes to the trash too, for 14 days.")
@dry_run_option
@click.pass_obj
def remove(session: Session, name: str, force: bool, dry_run: bool) -> Reply:
    """Move a worktree to the trash. Unlanded commits keep their branch."""
    name = registry.resolve_name(session.project, name)
    removed = withdraw_and_remove(session.project.from_home(), name, force=force, dry_run=dry_run)
    way_back = spell("To bring it back: git repo worktree restore ") + shell_word(removed.name)
    lines = [f"Would remove {removed.path}" if dry_run else f"Removed {removed.name}. {way_back}"]
    if removed.kept_ref:
        lines.append(f"Its unlanded commits stay on {removed.kept_ref.removeprefix('refs/heads/')}")
    return Reply(result=removed, text="\n".join([*lines, *session.shell.point_home(session.repo)]))
