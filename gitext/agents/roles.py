"""Says who reviews and who implements, where a repository keeps the two apart."""

from __future__ import annotations

import os

from gitext.agents.events import Event
from gitext.policy.agent_tools import IMPLEMENTER, REVIEWER
from gitext.project import Project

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
