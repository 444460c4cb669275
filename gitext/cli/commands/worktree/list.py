"""`worktree list` shows the worktrees that gitext manages, or those in the trash."""

from __future__ import annotations

import time

import click

from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.project import registry
from gitext.workflow.worktrees import trash


@click.command("list", cls=ReplyCommand)
@click.option("--trash", "in_trash", is_flag=True, help="List those that can be restored.")
@click.pass_obj
def list_worktrees(session: Session, in_trash: bool) -> Reply:
    """List the worktrees that gitext manages."""
    listed = (
        _describe_trash(session)
        if in_trash
        else [describe_worktree(worktree) for worktree in registry.list_managed(session.project)]
    )
    columns = ("name", "branch", "reason", "time", "id") if in_trash else ("name", "branch", "owner", "plan", "path")
    rows = [[entry[column] or "-" for column in columns] for entry in listed]
    return Reply(result={"worktrees": listed}, table=Table(headings=tuple(map(str.upper, columns)), rows=rows))


def describe_worktree(found: registry.Worktree) -> dict[str, str | None]:
    label = found.label
    return {
        "name": label.name,
        "path": found.path,
        "branch": found.checkout.branch,
        "owner": label.owner,
        "base": label.base,
        "plan": label.plan,
    }


def _describe_trash(session: Session) -> list[dict[str, str | None]]:
    return [
        {
            "id": entry.id,
            "name": entry.name,
            "branch": entry.branch,
            "tip": entry.tip,
            "reason": entry.reason,
            "time": time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.time)),
            "files": trash.entry_path(session.project, entry.id, "files"),
        }
        for entry in trash.list_entries(session.project)
    ]
