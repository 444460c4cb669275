"""These `plan` commands record a plan's progress, which leaves its approvals standing."""

from __future__ import annotations

import click

from gitext.cli.commands.plan.shared import describe_plan, id_argument, report_change
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.plans import catalog, progress
from gitext.plans.claims import leases


@click.command("tick", cls=ReplyCommand)
@id_argument
@click.argument("boxes", metavar="BOX...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Open the boxes again.")
@click.pass_obj
def tick(session: Session, given: str, boxes: tuple[str, ...], undo: bool) -> Reply:
    """Tick boxes, and all below them. Approvals stay."""
    ticked = progress.tick(session.project, catalog.resolve(session.project, given), boxes, done=not undo)
    leases.renew(session.project, ticked.id)
    summary = catalog.summarise(ticked)
    return Reply(
        result=describe_plan(ticked), text=f"{ticked.id}: {summary.boxes - summary.open_boxes} of {summary.boxes} done."
    )


@click.command("mistake", cls=ReplyCommand)
@id_argument
@click.argument("entry")
@click.pass_obj
def mistake(session: Session, given: str, entry: str) -> Reply:
    """Add an entry to its Previous mistakes. Approvals stay."""
    return report_change(
        progress.log_mistake(session.project, catalog.resolve(session.project, given), entry), "Added to"
    )


@click.command("archive", cls=ReplyCommand)
@id_argument
@click.pass_obj
def archive(session: Session, given: str) -> Reply:
    """Take it out of lists and of next. Nothing is deleted."""
    return report_change(
        progress.set_archived(session.project, catalog.resolve(session.project, given), True), "Archived"
    )


@click.command("restore", cls=ReplyCommand)
@id_argument
@click.pass_obj
def restore(session: Session, given: str) -> Reply:
    """Bring an archived one back."""
    return report_change(
        progress.set_archived(session.project, catalog.resolve(session.project, given), False), "Restored"
    )
