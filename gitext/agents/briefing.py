"""Says who reviews and who implements, where a repository keeps the two apart.

What an agent is told when its session starts.
"""

from __future__ import annotations

import os
from collections.abc import Callable

from gitext import parallel
from gitext.agents import sessions
from gitext.agents.events import Event
from gitext.agents.tool_rules import IMPLEMENTER, REVIEWER
from gitext.errors import GitextError
from gitext.project.project import Project

VARIABLE = "GITEXT_ROLE"


def role_of(project: Project, event: Event) -> str | None:
    if not project.gate_config_or_defaults().agents.review:
        return None
    # A subagent inherits its parent's variables.
    if event.subagent:
        return IMPLEMENTER
    named = os.environ.get(VARIABLE, "").strip().lower()
    if named in (REVIEWER, IMPLEMENTER):
        return named
    if named:
        project.listener.warn(f"{VARIABLE} was ignored, as it is neither {REVIEWER} nor {IMPLEMENTER}.")
    return REVIEWER if event.tells_subagents_apart else None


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
    role = _ROLES.get(role_of(project, event) or "")

    def if_possible(part: Callable[[Project], str]) -> str:
        try:
            return part(project)
        except GitextError as error:
            project.listener.warn(error.message)
            return ""

    # The map mostly waits for git, and the context for its imports.
    plan = parallel.start(lambda: if_possible(_context))
    outline = if_possible(_map)
    return "\n\n".join(filter(None, [role, plan(), outline]))


def _context(project: Project) -> str:
    from gitext.plans.work import context

    return context.to_markdown(context.context(project, limit=CONTEXT_BYTES))


def _map(project: Project) -> str:
    from gitext.agents.outline.repository_map import recent_map

    found, earlier = recent_map(project, MAP_BYTES, seconds=MAP_SECONDS)
    return found.text and f"## Map of the repository{f', as of {earlier[:10]}' if earlier else ''}\n{found.text}"
