"""What an agent is told when its session starts."""

from __future__ import annotations

from gitext.agents import sessions
from gitext.agents.events import Event
from gitext.agents.roles import role_of
from gitext.errors import GitextError
from gitext.outline.mapping import rendered_map
from gitext.policy.agent_tools import IMPLEMENTER, REVIEWER
from gitext.project import Project
from gitext.work import context

# Together they stay under the 10,000 characters at which Claude Code and Codex cut a hook's text.
CONTEXT_BYTES = 4000
MAP_BYTES = 4500
MAP_SECONDS = 3.0

_ROLES = {
    REVIEWER: "You are the reviewer: an implementer writes the product files, and you judge and commit them.",
    IMPLEMENTER: "You are the implementer: you write the files, and leave committing to the reviewer.",
}


def at_start(project: Project, event: Event, session: sessions.Session) -> str:
    session.begin()
    sessions.forget_old(project)
    parts = [_ROLES.get(role_of(project, event) or "")]
    for part in (_context, _map):
        try:
            parts.append(part(project))
        except GitextError as error:
            project.listener.warn(error.message)
    return "\n\n".join(filter(None, parts))


def _context(project: Project) -> str:
    return context.rendered(context.context(project, limit=CONTEXT_BYTES))


def _map(project: Project) -> str:
    outline = rendered_map(project, MAP_BYTES, seconds=MAP_SECONDS)
    return outline and f"## Map of the repository\n{outline}"
