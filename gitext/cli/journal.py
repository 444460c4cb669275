"""`plan note` and `plan journal`."""

from __future__ import annotations

from gitext.cli.command import Reply, Session, argument, choice, command, option
from gitext.plans import catalog
from gitext.text import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.records.journal import JournalRecord


@command("note")
@argument("given", metavar="ID")
@argument("text")
@option("--step", metavar="BOX", help="The box that it is about.")
@option("--as", "topic", type=choice(["note", "decision", "issue"]), default="note", help="What it is.")
def note(session: Session, given: str, text: str, step: str | None, topic: str) -> Reply:
    """Add an entry to its journal. Approvals stay."""
    from gitext.work.journal import add_note

    added = add_note(session.project, catalog.resolve(session.project, given), text, topic=topic, step=step)
    return Reply(result={"id": added.plan, "entry": added}, text=f"Noted in the journal of {added.plan}.")


@command("journal")
@argument("given", metavar="ID")
def journal(session: Session, given: str) -> Reply:
    """Show its notes, ticks and handoffs, and the commits and files of its work."""
    from gitext.work.journal import read

    found = read(session.project, catalog.resolve(session.project, given))
    events = [(it.time[:19], it.actor, it.summary) for it in found.revisions]
    events += [(it.time[:19], it.actor, _told(it)) for it in found.entries]
    lines = [f"{time}Z {actor}: {what}" for time, actor, what in sorted(events, key=lambda event: event[0])]
    work = found.work
    if work.commits or work.uncommitted:
        lines.append(
            f"\n{counted(len(work.commits), 'commit')} {'landed from' if work.landed else 'on'} {work.branch}:"
        )
        lines += [f"  {path}" for path in work.files] + [f"  {path} (not committed)" for path in work.uncommitted]
    return Reply(result=found, text="\n".join(lines))


def _told(entry: JournalRecord) -> str:
    from gitext.records.journal import HandoffRecord, NoteRecord, PickupRecord

    if isinstance(entry, NoteRecord):
        return f"{entry.topic.title()}{f' on {entry.step}' if entry.step else ''}: {entry.text}"
    if isinstance(entry, HandoffRecord):
        return f"Handoff: {entry.text}"
    return f"Pickup by {entry.owner}" if isinstance(entry, PickupRecord) else entry.kind
