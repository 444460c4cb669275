"""Sends a message to an agent's session, or to whoever works in a worktree."""

from __future__ import annotations

import os

from gitext import files
from gitext.agents.sessions import LAST_SENT_FILE
from gitext.checks import inbox
from gitext.errors import Refusal, UsageError
from gitext.project import presence, registry
from gitext.project.presence import Occupant
from gitext.project.project import Project
from gitext.text import one_line, some
from gitext.value import Value


class Delivery(Value):
    message: inbox.Message
    readers: tuple[Occupant, ...]
    """The live sessions that may take it."""


def send(project: Project, name: str, text: str, *, dry_run: bool = False) -> Delivery:
    """Posts the text for the worktree or the session of that name."""
    if not text.strip():
        raise UsageError("USAGE", "The message is empty.", remediation="git repo inbox send NAME TEXT")
    if not inbox.fits_whole(text):
        raise UsageError(
            "USAGE",
            f"The message was not sent, as it must fit in about {inbox.MAX_OUTPUT:,} characters.",
            remediation="Put the text in a file, and send that file's path.",
        )
    sender = _name_sender(project)
    message = inbox.Message(owner="", summary=f"A message from {sender}:", sender=sender, output=text)
    delivery = _address(project, name, message)
    if dry_run:
        return delivery
    return delivery.replace(message=post_at_once(project, delivery.message))


def post_at_once(project: Project, message: inbox.Message) -> inbox.Message:
    """Posts a message that its reader's next tool call will look for."""
    posted = inbox.post(project, message)
    files.write_atomically(project.state(LAST_SENT_FILE), os.fsencode(posted.id))
    return posted


def _name_sender(project: Project) -> str:
    label = registry.label_of(project.repo.git_dir)
    who = f"the agent {presence.as_name(project.agent)}" if project.agent else presence.as_name(project.actor)
    return one_line(f"{who} in the worktree {label.name}" if label else who)


def _address(project: Project, name: str, message: inbox.Message) -> Delivery:
    sessions = presence.list_sessions(project)
    if worktree := registry.find(project, registry.resolve_name(project, name)):
        root = os.path.realpath(worktree.path)
        occupants = presence.list_occupants(sessions, root, worktree.checkout.git_dir)
        readers = tuple(occupant for occupant in occupants if occupant.state != "gone")
        return Delivery(message=message.replace(owner=root, worktree=root), readers=readers)

    named = [session for session in sessions if name in (session.name, session.key)]
    if named:
        session = max(named, key=lambda one: one.seen)
        reader = presence.as_occupant(session)
        return Delivery(message=message.replace(owner=session.key), readers=() if reader.state == "gone" else (reader,))

    live = [session.name for session in sessions if presence.find_state(session) != "gone"]
    raise Refusal(
        "WORKTREE_UNKNOWN",
        f"No worktree or session is named {one_line(name)}." + (f" The live sessions: {some(live)}." if live else ""),
        remediation="git repo status",
        fields={"name": name},
    )
