"""Decides whether an agent that stops must go on, and calls a person if it waits for one."""

from __future__ import annotations

import os

from gitext.agents import attendance
from gitext.agents.events import Event
from gitext.agents.obligations import find_owed
from gitext.agents.sessions import AgentSession
from gitext.agents.turns import quote_question
from gitext.checks import inbox
from gitext.checks.triggers import events
from gitext.git import refs
from gitext.project.presence import Presence, Turn
from gitext.project.project import Project
from gitext.text import one_line


def judge_stop(project: Project, event: Event, session: AgentSession) -> str:
    """Returns what the agent must still do, or "" if it may stop. It also notes how the turn has ended."""
    question = session.recall("asked") if event.answer is None else quote_question(event.answer)
    # Should the search for obligations fail, the turn has ended all the same.
    turn: Turn = "working" if event.waiting else "asked" if question and event.completed else "ended"
    stopped = attendance.attend(project, event, session, turn)
    if stopped and question and event.completed:
        _call_person(project, stopped, "question", f"asks: {one_line(question)}")
    continuation = _find_continuation(project, event, session, asked=bool(question))
    if continuation:
        attendance.attend(project, event, session, "working")
    return continuation


def wait_for_permission(project: Project, event: Event, session: AgentSession) -> None:
    """Notes that the host shows a permission prompt. The session's next tool call makes it working again."""
    if asker := attendance.attend(project, event, session, "asked"):
        _call_person(project, asker, "permission", "waits for a permission.")


def _call_person(project: Project, asker: Presence, reason: str, need: str) -> None:
    has_worktree = asker.worktree and os.path.lexists(f"{asker.worktree}/.git")
    branch = refs.current_branch(project.repo.at(asker.worktree)) if has_worktree else None
    events.needs_person(project, reason, f"{asker.name} {need}", branch=branch or "")


def _find_continuation(project: Project, event: Event, session: AgentSession, *, asked: bool) -> str:
    if event.turn:
        # Outside its editor, Cursor gives every turn of a conversation the same id.
        session.note("turn", "")
    if not event.completed:
        return ""
    inbox.ack(project, session.key)
    if asked or event.continued or event.waiting:
        return ""

    # A script can commit where no tool call shows it. What happens in the main checkout may be anyone's doing.
    repo = project.repo
    here = [repo.root] if repo.root and repo.git_dir != repo.common_dir else []
    obligation = find_owed(project, session_started=session.started, touched=[*here, *session.touched])
    return f"{obligation.message}\nNext: {obligation.command}" if obligation else ""
