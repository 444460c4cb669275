"""`plan note` adds to a plan's journal, and `plan journal` prints it."""

from __future__ import annotations

import click

from gitext.cli.commands.plan.shared import id_argument
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.plans import catalog
from gitext.plans.work.journal import read
from gitext.plans.work.notes import add_note
from gitext.project.records.kinds import HandoffRecord, JournalRecord, NoteRecord, PickupRecord
from gitext.text import counted


@click.command("note", cls=ReplyCommand)
@id_argument
@click.argument("text")
@click.option("--step", metavar="BOX", help="The box that it is about.")
@click.option("--as", "topic", type=click.Choice(["note", "decision", "issue"]), default="note", help="What it is.")
@click.pass_obj
def note(session: Session, given: str, text: str, step: str | None, topic: str) -> Reply:
    """Add an entry to its journal. Approvals stay."""
    added = add_note(session.project, catalog.resolve(session.project, given), text, topic=topic, step=step)
    return Reply(result={"id": added.plan, "entry": added}, text=f"Noted in the journal of {added.plan}.")


@click.command("journal", cls=ReplyCommand)
@id_argument
@click.pass_obj
def journal(session: Session, given: str) -> Reply:
    """Show its notes, ticks and handoffs, and the commits and files of its work."""
    found = read(session.project, catalog.resolve(session.project, given))
    events = [(revision.time[:19], revision.actor, revision.summary) for revision in found.revisions]
    events += [(entry.time[:19], entry.actor, _describe_entry(entry)) for entry in found.entries]
    lines = [f"{time}Z {actor}: {what}" for time, actor, what in sorted(events, key=lambda event: event[0])]
    work = found.work
    if work.commits or work.uncommitted:
        lines.append(
            f"\n{counted(len(work.commits), 'commit')} {'landed from' if work.landed else 'on'} {work.branch}:"
        )
        lines += [f"  {path}" for path in work.files] + [f"  {path} (not committed)" for path in work.uncommitted]
    return Reply(result=found, text="\n".join(lines))


def _describe_entry(entry: JournalRecord) -> str:
    if isinstance(entry, NoteRecord):
        return f"{entry.topic.title()}{f' on {entry.step}' if entry.step else ''}: {entry.text}"
    if isinstance(entry, HandoffRecord):
        return f"Handoff: {entry.text}"
    return f"Pickup by {entry.owner}" if isinstance(entry, PickupRecord) else entry.kind
