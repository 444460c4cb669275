"""`git repo inbox` reads the results that triggers have left."""

from __future__ import annotations

import os
import sys

import click

from gitext.checks import inbox as box
from gitext.checks.inbox import Message
from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.project.console import spell
from gitext.text import counted, shell_word

owner_option = click.option(
    "--owner", "owners", metavar="NAME", multiple=True, help="Whose inbox.  [default: yours, and this worktree's]"
)
_EMPTY = "Nothing is waiting."
inbox = click.Group("inbox", help="Read the results that triggers have left.")


@inbox.command("list", cls=ReplyCommand)
@owner_option
@click.option("--all", "everyone", is_flag=True, help="List every owner's messages.")
@click.pass_obj
def list_messages(session: Session, owners: tuple[str, ...], everyone: bool) -> Reply:
    """List the messages that are waiting, and leave them there."""
    messages = box.waiting(session.project, None if everyone else _owners(session, owners))
    rows = [(it.owner, "claimed" if box.is_lent(it) else "new", it.summary) for it in messages]
    table = Table(headings=("OWNER", "STATE", "MESSAGE"), rows=rows)
    return Reply(result={"messages": messages}, table=table, text="" if messages else _EMPTY)


@inbox.command("claim", cls=ReplyCommand)
@owner_option
@click.option("--lease", metavar="KEY", help="Names this reader, who gets the same messages again until its ack.")
@click.pass_obj
def claim(session: Session, owners: tuple[str, ...], lease: str | None) -> Reply:
    """Show the oldest messages, and hold them until they are acknowledged."""
    lease = lease or os.urandom(4).hex()
    messages = box.claim(session.project, _owners(session, owners), lease)
    then = spell(f"Once they are dealt with: git repo inbox ack {shell_word(lease)}")
    text = f"{box.rendered(messages)}\n\n{then}" if messages else _EMPTY
    return Reply(result={"lease": lease, "messages": messages}, text=text)


@inbox.command("ack", cls=ReplyCommand)
@click.argument("lease")
@dry_run_option
@click.pass_obj
def ack(session: Session, lease: str, dry_run: bool) -> Reply:
    """Remove the messages that a lease has claimed."""
    project = session.project
    messages = [it for it in box.waiting(project, None) if it.lease == lease] if dry_run else box.ack(project, lease)
    text = f"{'Would remove' if dry_run else 'Removed'} {counted(len(messages), 'message')}."
    return Reply(result={"messages": messages}, text=text)


@inbox.command("drain", cls=ReplyCommand)
@owner_option
@dry_run_option
@click.pass_obj
def drain(session: Session, owners: tuple[str, ...], dry_run: bool) -> None:
    """Show every message that nobody has claimed, and remove them."""

    # It shows its own reply, as the messages go only once they have been written out.
    def show(messages: list[Message]) -> None:
        session.show(Reply(result={"messages": messages}, text=_in_full(messages)))
        sys.stdout.flush()

    box.drain(session.project, _owners(session, owners), show, dry_run=dry_run)


def _in_full(messages: list[Message]) -> str:
    return "\n\n".join([box.PREAMBLE, *map(box.described, messages)]) if messages else _EMPTY


def _owners(session: Session, given: tuple[str, ...]) -> list[str]:
    return list(given) or box.owners_here(session.project)
