"""Opens an agent's turn with its inbox, and decides at its end whether the agent must go on."""

from __future__ import annotations

from gitext.agents.events import Event
from gitext.agents.obligations import owed
from gitext.agents.sessions import Session
from gitext.agents.stop_rules import ends_with_question
from gitext.checks import inbox
from gitext.project.project import Project


def mail(project: Project, session: Session) -> str:
    """The messages are only leased until the turn completes, so a turn that fails consumes none."""
    owners = [*inbox.owners_here(project), *session.touched]
    return inbox.rendered(inbox.claim(project, owners, session.key))


def note_answer(session: Session, answer: str) -> None:
    session.note("asked", "yes" if ends_with_question(answer) else "")


def at_stop(project: Project, event: Event, session: Session) -> str:
    """What the agent must still do, or "" if it may stop."""
    if event.turn:
        # Outside its editor, Cursor gives every turn of a conversation the same id.
        session.note("turn", "")
    if not event.completed:
        return ""
    inbox.ack(project, session.key)
    asked = bool(session.recall("asked")) if event.answer is None else ends_with_question(event.answer)
    if asked or event.continued or event.waiting:
        return ""

    # A script can commit where no tool call shows it. What happens in the main checkout may be anyone's doing.
    repo = project.repo
    here = [repo.root] if repo.root and repo.git_dir != repo.common_dir else []
    obligation = owed(project, session_started=session.started, touched=[*here, *session.touched])
    return f"{obligation.message}\nNext: {obligation.command}" if obligation else ""
