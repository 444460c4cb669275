"""An event, and the triggers that wait for it."""

from __future__ import annotations

from gitext.checks.commands import agent_workspace
from gitext.checks.variables import are_triggers_silenced
from gitext.project.config.loading import WORKSPACE_PATH, ConfigError
from gitext.project.config.model import Config, EventName
from gitext.project.project import Project
from gitext.value import Value


class Event(Value):
    """Something that happened to a branch or in a checkout, and whom to tell of its triggers' results."""

    name: EventName
    owner: str
    commit: str
    branch: str = ""
    onto: str = ""
    """The branch that a landing was for, unless that is the default branch."""
    worktree: str = ""
    remote: str = ""
    result: str = ""
    """The state that CI ended in, the code of the refusal, or why a person is needed."""
    message: str = ""
    command: str = ""
    """The agent's command that a trigger has matched."""

    def variables(self, trigger: str) -> dict[str, str]:
        """Returns the environment variables that describe the event to a trigger's command."""
        facts = {name: getattr(self, name) for name in self.FIELDS if name != "name"}
        facts |= {"event": self.name, "trigger": trigger}
        return {f"GITEXT_{name.upper()}": text.replace("\0", "") for name, text in facts.items()}


def trusted_config(project: Project) -> Config:
    """Returns the default branch's config, so that checking out a branch never runs its author's commands."""
    project = project.onto(None)
    tip = project.default_or_upstream_tip()
    config = (project.config_for(tip, project.default_branch) if tip else None) or Config()
    if tip and (content := project.repo.read_file(tip, WORKSPACE_PATH)):
        config, _left_out = agent_workspace.extend_config(config, content, project.cache)
    return config


def find_triggers(project: Project, event: str) -> list[str]:
    """Returns the names of the triggers that the event would fire."""
    if are_triggers_silenced():
        return []
    try:
        return [name for name, trigger in trusted_config(project).triggers.items() if trigger.on == event]
    except ConfigError:
        # The gates say so, and the repair must be able to land and be pushed.
        return []
