"""Looks a command up by its name, and runs it as a check would be run."""

from __future__ import annotations

from collections.abc import Mapping

from gitext.checks import logs, processes
from gitext.checks.environment import Surroundings
from gitext.errors import Refusal, UsageError
from gitext.git import snapshots, trees
from gitext.git.repository import Repository
from gitext.project.config.loading import CONFIG_PATH, PACKAGES_PATH
from gitext.project.config.model import CommandConfig, Config
from gitext.project.packages import config_entries, installed
from gitext.project.project import Project
from gitext.text import shell_word, some


class Snapshot:
    """A checkout's HEAD and files before a command runs, by which to tell whether they changed meanwhile."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._head = repo.resolve("HEAD")
        self._files = snapshots.on_disk(repo)

    def staleness(self, name: str) -> str:
        """Returns why the command's result no longer holds, or "" if it does."""
        changed = trees.differing_paths(self._files, snapshots.on_disk(self._repo))
        if self._repo.resolve("HEAD") != self._head:
            changed.insert(0, "HEAD")
        return f"The result of {name} is stale: {some(changed)} changed while it ran." if changed else ""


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


def environment(project: Project, root: str) -> dict[str, str]:
    return Surroundings(project, root).whole_environment()


def run(project: Project, config: Config, name: str, root: str, variables: Mapping[str, str]) -> processes.Outcome:
    """Runs the command in the checkout at `root`. The outcome has the end of its output, even after a success."""
    command = find(config, name)
    _refuse_other_package(project, name, command, root)
    snapshot = Snapshot(project.repo) if command.snapshot and project.repo.root else None
    variables = {**environment(project, root), **variables}
    job = processes.Job(name=name, command=command.run, root=root, environment=variables, timeout=command.timeout)
    outcome = processes.run(project, [job])[name]
    staleness = snapshot.staleness(name) if snapshot else ""
    return outcome.replace(tail=logs.tail(outcome.log), fault=staleness or outcome.fault)


def _refuse_other_package(project: Project, name: str, command: CommandConfig, root: str) -> None:
    """Refuses a package's command unless the checkout has the same package as the default branch.

    The command is the default branch's, but the files that it would run are the checkout's.
    """
    if config_entries.DIGEST_VARIABLE not in command.run:
        return
    if config_entries.with_packages(Config(), installed.on_disk(root, project.cache)).commands.get(name) != command:
        raise Refusal(
            "PACKAGE_INVALID",
            f"{name} was not run: its package in {root} is not the one on {project.default_branch}.",
            remediation=f"git -C {shell_word(root)} diff {shell_word(project.default_branch)} -- {PACKAGES_PATH}",
        )
