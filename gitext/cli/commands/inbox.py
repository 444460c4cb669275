"""`git repo inbox` reads the results that landings and triggers have left, and sends messages to agents."""

from __future__ import annotations

import os
import sys

import click

from gitext.agents import mail
from gitext.checks import inbox
from gitext.checks.inbox import Message
from gitext.cli.options import dry_run_option, refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.project import registry
from gitext.project.console import spell
from gitext.text import counted, excerpt, one_line, shell_word, some

owner_option = click.option(
    "--owner", "owners", metavar="NAME", multiple=True, help="Whose inbox.  [default: yours, and this worktree's]"
)
_EMPTY = "Nothing is waiting."

inbox_group = click.Group("inbox", help="Read what landings and triggers have left, and write to agents.")


@inbox_group.command("list", cls=ReplyCommand)
@owner_option
@click.option("--all", "everyone", is_flag=True, help="List every owner's messages.")
@click.pass_obj
def list_messages(session: Session, owners: tuple[str, ...], everyone: bool) -> Reply:
    """List the messages that are waiting, and leave them there."""
    messages = inbox.waiting(session.project, None if everyone else _choose_owners(session, owners))
    names = _name_worktrees(session)
    rows = [
        (names.get(message.owner, message.owner), "claimed" if inbox.is_lent(message) else "new", _headline(message))
        for message in messages
    ]
    table = Table(headings=("OWNER", "STATE", "MESSAGE"), rows=rows)
    return Reply(result={"messages": messages}, table=table, text="" if messages else _EMPTY)


@inbox_group.command("claim", cls=ReplyCommand)
@owner_option
@click.option("--lease", metavar="KEY", help="Names this reader, who gets the same messages again until its ack.")
@click.pass_obj
def claim(session: Session, owners: tuple[str, ...], lease: str | None) -> Reply:
    """Show the oldest messages, and hold them until they are acknowledged."""
    lease = lease or os.urandom(4).hex()
    messages = inbox.claim(session.project, _choose_owners(session, owners), lease)
    then = spell(f"Once they are dealt with: git repo inbox ack {shell_word(lease)}")
    text = f"{inbox.format_for_turn(messages)}\n\n{then}" if messages else _EMPTY
    return Reply(result={"lease": lease, "messages": messages}, text=text)


@inbox_group.command("ack", cls=ReplyCommand)
@click.argument("lease")
@dry_run_option
@click.pass_obj
def ack(session: Session, lease: str, dry_run: bool) -> Reply:
    """Remove the messages that a lease has claimed."""
    project = session.project
    if dry_run:
        messages = [message for message in inbox.waiting(project, None) if message.lease == lease]
    else:
        messages = inbox.ack(project, lease)
    text = f"{'Would remove' if dry_run else 'Removed'} {counted(len(messages), 'message')}."
    return Reply(result={"messages": messages}, text=text)


@inbox_group.command("drain", cls=ReplyCommand)
@owner_option
@dry_run_option
@click.pass_obj
def drain(session: Session, owners: tuple[str, ...], dry_run: bool) -> None:
    """Show every message that nobody has claimed, and remove them."""

    # It shows its own reply, as the messages go only once they have been written out.
    def show(messages: list[Message]) -> None:
        session.show(Reply(result={"messages": messages}, text=_format_in_full(messages)))
        sys.stdout.flush()

    inbox.drain(session.project, _choose_owners(session, owners), show, dry_run=dry_run)


@inbox_group.command("send", cls=ReplyCommand)
@click.argument("name", callback=refuse_empty)
@click.argument("text")
@dry_run_option
@click.pass_obj
def send(session: Session, name: str, text: str, dry_run: bool) -> Reply:
    """Send a message to an agent's session, or to whoever works in a worktree. `status` shows their names."""
    delivery = mail.send(session.project, name, text, dry_run=dry_run)
    readers = [reader.name for reader in delivery.readers]
    unread = "It waits for a session." if delivery.message.worktree else "It has gone, and gets this only if resumed."
    arrival = f"{some(readers)} can get it with the next prompt or tool call." if readers else unread
    return Reply(result=delivery, text=f"{'Would send' if dry_run else 'Sent'} to {one_line(name)}. {arrival}")


def _headline(message: Message) -> str:
    return f"{message.summary} {excerpt(' '.join(message.output.split()))}" if message.sender else message.summary


def _format_in_full(messages: list[Message]) -> str:
    return inbox.format_messages(messages) or _EMPTY


def _choose_owners(session: Session, given: tuple[str, ...]) -> list[str]:
    """Returns the owners that were named, or else the caller. A worktree owns its messages under its path."""
    if not given:
        return inbox.owners_here(session.project)
    paths = _name_worktrees(session)
    return [*given, *(path for path, name in paths.items() if name in given)]


def _name_worktrees(session: Session) -> dict[str, str]:
    return {os.path.realpath(worktree.path): worktree.name for worktree in registry.list_managed(session.project)}
