"""`git repo inbox`."""

from __future__ import annotations

import os
import sys

from gitext.checks import inbox as box
from gitext.checks.inbox import Message
from gitext.cli.command import Group, Reply, Session, Table, argument, command, dry_run_option, option
from gitext.project.console import spell
from gitext.text import counted, shell_word

owner_option = option(
    "--owner", "owners", metavar="NAME", multiple=True, help="Whose inbox.  [default: yours, and this worktree's]"
)
_EMPTY = "Nothing is waiting."


inbox = Group("inbox", "Read the results that triggers have left.")


@command("list", inbox)
@owner_option
@option("--all", "everyone", is_flag=True, help="List every owner's messages.")
def list_messages(session: Session, owners: tuple[str, ...], everyone: bool) -> Reply:
    """List the messages that are waiting, and leave them there."""
    messages = box.waiting(session.project, None if everyone else _owners(session, owners))
    rows = [(it.owner, "claimed" if box.is_lent(it) else "new", it.summary) for it in messages]
    table = Table(headings=("OWNER", "STATE", "MESSAGE"), rows=rows)
    return Reply(result={"messages": messages}, table=table, text="" if messages else _EMPTY)


@command("claim", inbox)
@owner_option
@option("--lease", metavar="KEY", help="Names this reader, who gets the same messages again until its ack.")
def claim(session: Session, owners: tuple[str, ...], lease: str | None) -> Reply:
    """Show the oldest messages, and hold them until they are acknowledged."""
    lease = lease or os.urandom(4).hex()
    messages = box.claim(session.project, _owners(session, owners), lease)
    then = spell(f"Once they are dealt with: git repo inbox ack {shell_word(lease)}")
    text = f"{box.rendered(messages)}\n\n{then}" if messages else _EMPTY
    return Reply(result={"lease": lease, "messages": messages}, text=text)


@command("ack", inbox)
@argument("lease")
@dry_run_option
def ack(session: Session, lease: str, dry_run: bool) -> Reply:
    """Remove the messages that a lease has claimed."""
    project = session.project
    messages = [it for it in box.waiting(project, None) if it.lease == lease] if dry_run else box.ack(project, lease)
    text = f"{'Would remove' if dry_run else 'Removed'} {counted(len(messages), 'message')}."
    return Reply(result={"messages": messages}, text=text)


@command("drain", inbox)
@owner_option
@dry_run_option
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
