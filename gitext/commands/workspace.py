"""Takes over the commands and triggers of a project that uses agent-workspace."""

from __future__ import annotations

import os

from gitext import files
from gitext.cache import Cache
from gitext.config.loading import WORKSPACE_PATH
from gitext.config.model import Config
from gitext.packages import extending, manifests
from gitext.packages.contents import PackageInvalid
from gitext.text import shell_word

_THEIR_PACKAGES = ".agent/packages"


def added_to(config: Config, content: bytes | None, cache: Cache) -> tuple[Config, list[str]]:
    """The config with that file's entries, and a sentence for each thing that was left out."""
    if content is None:
        return config, []
    try:
        workspace = manifests.from_yaml(manifests.Workspace, content, WORKSPACE_PATH, cache)
    except PackageInvalid as error:
        return config, [error.message]
    return extending.with_workspace(config, workspace), extending.unmapped(workspace, WORKSPACE_PATH)


def not_installed(root: str, installed: list[str]) -> list[str]:
    folder = os.path.join(root, _THEIR_PACKAGES)
    return [
        f"To use the package {name}, run in the root: git repo install {shell_word(f'{_THEIR_PACKAGES}/{name}')}"
        for name in (files.names_in(folder) if os.path.isdir(folder) else ())
        if name not in installed
    ]
