"""Takes over the commands and triggers of a project that uses agent-workspace.

Everything that `run` can run in this checkout.
"""

from __future__ import annotations

import difflib
import os

from gitext import files
from gitext.checks.commands import discovery
from gitext.checks.commands.discovery import Runnable
from gitext.errors import Refusal, UsageError
from gitext.project.cache import Cache
from gitext.project.config.loading import CONFIG_PATH, PACKAGES_PATH, WORKSPACE_PATH
from gitext.project.config.model import Config
from gitext.project.packages import config_entries, installed, manifests
from gitext.project.packages import config_entries as extending
from gitext.project.packages.contents import PackageInvalid
from gitext.project.packages.installed import Package
from gitext.project.project import Project
from gitext.text import shell_word, some
from gitext.value import Value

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


class Catalog(Value):
    commands: dict[str, Runnable]
    refused: list[Package]
    notes: list[str]
    """What is defined but left out, and why."""

    def find(self, name: str) -> Runnable:
        """A script, target or recipe needs its tool's prefix only where two share the name."""
        if name in self.commands:
            return self.commands[name]
        for package in self.refused:
            if name.startswith(f"{package.name}:"):
                raise Refusal("PACKAGE_INVALID", package.refusal, remediation=package.repair)
        meant = [full for full, command in self.commands.items() if command.words and full.partition(":")[2] == name]
        if len(meant) == 1:
            return self.commands[meant[0]]

        near = meant or difflib.get_close_matches(name, self.commands, n=1)
        raise UsageError(
            "COMMAND_AMBIGUOUS" if meant else "COMMAND_UNKNOWN",
            f"{name} could be any of {some(meant)}." if meant else f"No command is named {name}.",
            details=self.notes,
            remediation=f"git repo run {shell_word(near[0])}" if near else "git repo run",
            fields={"name": name, "candidates": near},
        )


def read(project: Project) -> Catalog:
    root = project.checkout_root()
    own = project.checkout_config()
    packages = installed.on_disk(root, project.cache)
    config, notes = added_to(own, files.read_bytes(os.path.join(root, WORKSPACE_PATH)), project.cache)
    sources = dict.fromkeys(config.commands, WORKSPACE_PATH) | dict.fromkeys(own.commands, CONFIG_PATH)
    for package in packages:
        if package.manifest:
            notes += config_entries.unmapped(package.manifest, package.name)
            sources |= {f"{package.name}:{it}": f"{PACKAGES_PATH}/{package.name}" for it in package.manifest.commands}
        else:
            notes.append(f"{package.refusal} Run: {package.repair}")
    commands = {
        name: Runnable(
            name=name, source=sources[name], description=it.description, shell=it.run, snapshot=bool(it.snapshot)
        )
        for name, it in config.commands.items()
    }
    for found in discovery.in_project(root, project.listener):
        commands.setdefault(found.name, found)
    notes += not_installed(root, [package.name for package in packages])
    return Catalog(commands=commands, refused=[package for package in packages if package.fault], notes=notes)
