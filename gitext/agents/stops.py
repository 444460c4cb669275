"""Decides at the end of an agent's turn whether the agent must go on."""

from __future__ import annotations

from gitext.agents.events import Event
from gitext.agents.obligations import find_owed
from gitext.agents.sessions import AgentSession
from gitext.agents.turns import ends_with_question
from gitext.checks import inbox
from gitext.project.project import Project


def judge_stop(project: Project, event: Event, session: AgentSession) -> str:
    """Returns what the agent must still do, or "" if it may stop."""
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
    obligation = find_owed(project, session_started=session.started, touched=[*here, *session.touched])
    return f"{obligation.message}\nNext: {obligation.command}" if obligation else ""
