"""Opens an agent's turn with its inbox, and notes whether the turn ended with a question."""

from __future__ import annotations

import re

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
