"""Takes over the commands and triggers of a project that uses agent-workspace."""

from __future__ import annotations

import os

from gitext import files
from gitext.project.cache import Cache
from gitext.project.config.loading import WORKSPACE_PATH
from gitext.project.config.model import Config
from gitext.project.packages import config_entries, manifests
from gitext.project.packages.contents import PackageInvalid
from gitext.text import shell_word

_THEIR_PACKAGES = ".agent/packages"


def extend_config(config: Config, content: bytes | None, cache: Cache) -> tuple[Config, list[str]]:
    """Returns the config with the workspace file's entries, and a sentence on why if they were left out."""
    if content is None:
        return config, []
    try:
        workspace = manifests.from_yaml(manifests.Workspace, content, WORKSPACE_PATH, cache)
    except PackageInvalid as error:
        return config, [error.message]
    return config_entries.with_workspace(config, workspace), []


def has_command_triggers(config: Config, root: str, cache: Cache) -> bool:
    """Tells whether the config, or the workspace file in that checkout, has a trigger on an agent's commands."""
    whole, _left_out = extend_config(config, files.read_bytes(os.path.join(root, WORKSPACE_PATH)), cache)
    return any(trigger.on == "command" for trigger in whole.triggers.values())


def advise_installs(root: str, present: list[str]) -> list[str]:
    """Returns a hint for each of agent-workspace's packages that gitext has not installed."""
    folder = os.path.join(root, _THEIR_PACKAGES)
    return [
        f"To use the package {name}, run in the root: git repo install {shell_word(f'{_THEIR_PACKAGES}/{name}')}"
        for name in (files.names_in(folder) if os.path.isdir(folder) else ())
        if name not in present
    ]
