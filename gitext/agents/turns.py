"""Opens an agent's turn with its inbox and the other agents, and notes whether the turn ended with a question."""

from __future__ import annotations

import re

from gitext.agents import others
from gitext.agents.events import MAX_CONTEXT
from gitext.agents.sessions import AgentSession
from gitext.checks import inbox
from gitext.project import presence
from gitext.project.project import Project

_TAIL = 4000
_LONGEST_QUESTION = 300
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


def open_turn(project: Project, session: AgentSession) -> str:
    """Returns the inbox's messages, and the other agents if they have changed.

    The messages are only leased until the turn completes, so a failed turn consumes none.
    """
    mail = inbox.format_for_turn(inbox.claim(project, _list_owners(project, session), session.key))
    company = others.describe_if_changed(project, session, MAX_CONTEXT - len(mail) - 2)
    return "\n\n".join(filter(None, [company, mail]))


def claim_new_mail(project: Project, session: AgentSession) -> str:
    """Returns the messages that have come since the turn began, if one was sent or is a command trigger's result."""
    owners = _list_owners(project, session)
    unread = (message for message in inbox.waiting(project, owners) if not inbox.is_lent(message))
    if not any(message.sender or message.event == "command" for message in unread):
        return ""
    shown = {message.id for message in inbox.waiting(project, None) if message.lease == session.key}
    claimed = inbox.claim(project, owners, session.key, most=len(shown) + inbox.MOST_CLAIMED)
    return inbox.format_for_turn([message for message in claimed if message.id not in shown])


def _list_owners(project: Project, session: AgentSession) -> list[str]:
    name, *here = inbox.owners_here(project)
    roots = [root for root in [*here, *session.touched] if not _is_left_to_another(project, session, root)]
    return [name, session.key, *roots]


def _is_left_to_another(project: Project, session: AgentSession, root: str) -> bool:
    """Tells whether another live session last wrote in the worktree, so that its messages are that one's."""
    hold = presence.read_hold(project, project.repo.at(root).git_dir)
    if hold is None or hold.holder.key == session.key:
        return False
    reader = presence.load(project, session.key)
    return not (reader and hold.holder.gave_way_to(reader)) and presence.find_state(hold.holder) != "gone"


def note_answer(session: AgentSession, answer: str) -> None:
    session.note("asked", quote_question(answer))


def quote_question(answer: str) -> str:
    """Returns the end of an answer that asks something, on one line, or else ""."""
    return " ".join(answer[-_TAIL:].split())[-_LONGEST_QUESTION:] if ends_with_question(answer) else ""
