"""Tells an agent, with a prompt, which other sessions are live."""

from __future__ import annotations

from gitext.agents.sessions import AgentSession
from gitext.project import presence, registry
from gitext.project.presence import Presence
from gitext.project.project import Project
from gitext.text import excerpt, one_line

MAX_LINES = 8
_LONGEST_LINE = 160
_HEADING = "Other agents in this repository. To write to one: git repo inbox send NAME TEXT"
_NOBODY = "No other agent is live in this repository now."


def describe_if_changed(project: Project, session: AgentSession, room: int) -> str:
    """Describes the other sessions, or returns "" if this one has had that text, or if it is longer than `room`."""
    reader = presence.load(project, session.key)
    if reader is None:
        return ""
    text = format_others(_list_others(project, reader))
    if text == (session.recall("others") or _NOBODY) or len(text) > room:
        return ""
    session.note("others", text)
    return text


def format_others(lines: list[str]) -> str:
    if not lines:
        return _NOBODY
    if len(lines) >= MAX_LINES:
        shown = MAX_LINES - 2
        lines = [*lines[:shown], f"and {len(lines) - shown} more: git repo status"]
    return "\n".join([_HEADING, *lines])


def _list_others(project: Project, reader: Presence) -> list[str]:
    """Describes each live session. Those in the reader's worktree come first, and those in none come last."""
    others = [one for one in presence.list_sessions(project) if one.key != reader.key and not one.gave_way_to(reader)]
    others.sort(key=lambda one: (not one.worktree, one.worktree != reader.worktree, one.worktree, one.name))
    return [
        excerpt(one_line(f"- {one.name}{_describe_place(project, one)}: {presence.STATE_WORDS[state]}"), _LONGEST_LINE)
        for one in others
        if (state := presence.find_state(one)) != "gone"
    ]


def _describe_place(project: Project, other: Presence) -> str:
    label = registry.label_of(project.repo.at(other.worktree).git_dir) if other.worktree else None
    if label is None:
        return ""
    return f" in {label.name}" + (f" (plan {label.plan})" if label.plan and label.plan != label.name else "")
