"""Writes what an agent is told when its session starts: its role, the plans at hand and a map of the repository."""

from __future__ import annotations

from collections.abc import Callable

from gitext.agents import sessions
from gitext.agents.events import Event
from gitext.agents.outline.repository_map import recent_map
from gitext.errors import GitextError
from gitext.plans.work import context
from gitext.project.project import Project

# Together they stay under the 10,000 characters at which Claude Code and Codex cut a hook's text.
CONTEXT_BYTES = 4000
MAP_BYTES = 4500
MAP_SECONDS = 3.0

_ROLES = {
    "reviewer": "You are the reviewer: an implementer writes the product files, and you judge and commit them.",
    "implementer": "You are the implementer: you write the files, and leave committing to the reviewer.",
}


def brief_agent(project: Project, event: Event, session: sessions.AgentSession) -> str:
    """Begins the session and returns its briefing. A part that cannot be made is left out, with a warning."""
    session.begin()
    sessions.forget_old(project)
    role = _ROLES.get(sessions.find_role(project, event) or "")
    parts = [_try_part(project, describe) for describe in (_describe_plans, _describe_files)]
    return "\n\n".join(filter(None, [role, *parts]))


def _try_part(project: Project, describe: Callable[[Project], str]) -> str:
    try:
        return describe(project)
    except GitextError as error:
        project.listener.warn(error.message)
        return ""


def _describe_plans(project: Project) -> str:
    return context.to_markdown(context.context(project, limit=CONTEXT_BYTES))


def _describe_files(project: Project) -> str:
    found, earlier = recent_map(project, MAP_BYTES, seconds=MAP_SECONDS)
    return found.text and f"## Map of the repository{f', as of {earlier[:10]}' if earlier else ''}\n{found.text}"
