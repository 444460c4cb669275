"""`uninstall` takes gitext out of a repository."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.setup.uninstall import uninstall_from_repository


@click.command("uninstall", cls=ReplyCommand)
@dry_run_option
@click.pass_obj
def uninstall(session: Session, dry_run: bool) -> Reply:
    """Remove the hooks and the agent files, and restore the earlier hooks. Records stay."""
    removed = uninstall_from_repository(session.project_without_refresh, dry_run=dry_run)
    text = "gitext's hooks are not installed here."
    if removed.hooks:
        text = f"{'Would remove' if dry_run else 'Removed'} the hooks {', '.join(removed.hooks)}."
        text += " The config, records and worktrees stay."
    if removed.agent_files:
        text += f"\n{'Would take' if dry_run else 'Took'} gitext's part out of these agent files:"
        text += "".join(f"\n  {path}" for path in removed.agent_files)
        text += "\nIf teammates still use those that are committed, bring them back with git restore."
    return Reply(result={"hooks": removed.hooks, "agent_files": removed.agent_files, "dry_run": dry_run}, text=text)
