"""Opens an agent's turn with its inbox, and decides at its end whether the agent must go on."""

from __future__ import annotations

import re

from gitext.agents.events import Event
from gitext.agents.obligations import find_owed
from gitext.agents.sessions import AgentSession
from gitext.checks import inbox
from gitext.project.project import Project

_TAIL = 4000
_CODE = r"(?s)```.*?```|`[^`\n]*`"
_LIST_ITEM = r"\s*(?:[-*+•]|\**\(?\w{1,2}[.)]\**)\s"
_QUESTION = r"[？؟]|\?[*_\"'”’)\]]*(?:\s|$)"


def ends_with_question(message: str) -> bool:
    """Tells whether the message ends by asking, in its last paragraph of prose or in a list of choices after it."""
    if not any(mark in message for mark in "?？؟"):
        return False

    prose = re.sub(_CODE, "code", message)[-_TAIL:].strip()
    for paragraph in reversed(re.split(r"\n\s*\n", prose)):
        if re.search(_QUESTION, paragraph):
            return True
        if not re.match(_LIST_ITEM, paragraph):
            break
    return False


def claim_mail(project: Project, session: AgentSession) -> str:
    """Returns the inbox's messages. They are only leased until the turn completes, so a failed turn consumes none."""
    owners = [*inbox.owners_here(project), *session.touched]
    return inbox.format_for_turn(inbox.claim(project, owners, session.key))


def note_answer(session: AgentSession, answer: str) -> None:
    session.note("asked", "yes" if ends_with_question(answer) else "")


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
