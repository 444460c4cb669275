"""Lists everything that `run` can run in this checkout."""

from __future__ import annotations

import os

from gitext import files
from gitext.checks.commands import agent_workspace, discovery
from gitext.checks.commands.discovery import Runnable
from gitext.errors import Refusal, UsageError
from gitext.project.config.loading import CONFIG_PATH, PACKAGES_PATH, WORKSPACE_PATH
from gitext.project.packages import installed
from gitext.project.packages.installed import Package
from gitext.project.project import Project
from gitext.text import list_near_words, shell_word, some
from gitext.value import Value


class Catalog(Value):
    """The commands by name, and the packages whose commands are refused."""

    commands: dict[str, Runnable]
    refused: list[Package]
    notes: list[str]
    """What is defined but left out, and why."""

    def find(self, name: str) -> Runnable:
        """Returns the named command. A script, target or recipe needs its tool's prefix only if two share the name."""
        if name in self.commands:
            return self.commands[name]
        for package in self.refused:
            if name.startswith(f"{package.name}:"):
                raise Refusal("PACKAGE_INVALID", package.refusal, remediation=package.repair)
        meant = [full for full, command in self.commands.items() if command.words and full.partition(":")[2] == name]
        if len(meant) == 1:
            return self.commands[meant[0]]

        near = meant or list_near_words(name, self.commands)[:1]
        raise UsageError(
            "COMMAND_AMBIGUOUS" if meant else "COMMAND_UNKNOWN",
            f"{name} could be any of {some(meant)}." if meant else f"No command is named {name}.",
            details=self.notes,
            remediation=f"git repo run {shell_word(near[0])}" if near else "git repo run",
            fields={"name": name, "candidates": near},
        )


def read(project: Project) -> Catalog:
    """Gathers the commands of the config, the packages, agent-workspace, and the project's own build files."""
    root = project.checkout_root()
    own = project.checkout_config()
    packages = installed.on_disk(root, project.cache)
    config, notes = agent_workspace.extend_config(
        own, files.read_bytes(os.path.join(root, WORKSPACE_PATH)), project.cache
    )
    sources = dict.fromkeys(config.commands, WORKSPACE_PATH) | dict.fromkeys(own.commands, CONFIG_PATH)
    for package in packages:
        if package.manifest:
            sources |= {
                f"{package.name}:{name}": f"{PACKAGES_PATH}/{package.name}" for name in package.manifest.commands
            }
        else:
            notes.append(f"{package.refusal} Run: {package.repair}")
    commands = {
        name: Runnable(
            name=name,
            source=sources[name],
            description=command.description,
            shell=command.run,
            snapshot=bool(command.snapshot),
        )
        for name, command in config.commands.items()
    }
    for found in discovery.in_project(root, project.listener):
        commands.setdefault(found.name, found)
    notes += agent_workspace.advise_installs(root, [package.name for package in packages])
    return Catalog(commands=commands, refused=[package for package in packages if package.fault], notes=notes)
