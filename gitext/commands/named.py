"""Looks a command up by its name, and runs it as a check would be run."""

from __future__ import annotations

from gitext.checks import logs, running
from gitext.checks.environment import Surroundings
from gitext.checks.slots import PARENT_VARIABLE
from gitext.config.commands import CommandConfig
from gitext.config.loading import CONFIG_PATH
from gitext.config.model import Config
from gitext.errors import UsageError
from gitext.project import Project
from gitext.text import some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def find(config: Config, name: str) -> CommandConfig:
    if name not in config.commands:
        known = f" There is {some(list(config.commands))}." if config.commands else ""
        raise UsageError(
            "COMMAND_UNKNOWN",
            f"No command is named {name}.{known}",
            remediation=f"Add it under [commands] in {CONFIG_PATH}.",
            fields={"name": name},
        )
    return config.commands[name]


def run(project: Project, config: Config, name: str, root: str, variables: Mapping[str, str]) -> running.Outcome:
    """Runs it in the checkout at `root`. The outcome has the end of its output, whether or not it failed."""
    command = find(config, name)
    environment = Surroundings(project, root).environment()
    # It holds no check slot that it could lend to the checks that it starts.
    del environment[PARENT_VARIABLE]
    job = running.Job(
        name=name, command=command.run, root=root, environment={**environment, **variables}, timeout=command.timeout
    )
    outcome = running.run(project, [job])[name]
    return outcome.replace(tail=logs.tail(outcome.log))
