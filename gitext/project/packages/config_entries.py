"""Adds to a config what packages and .agent/workspace.yaml define. The config's own entries win."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.project.config.loading import PACKAGES_PATH
from gitext.project.config.model import CheckConfig, Config, TriggerConfig
from gitext.project.packages.installed import Package
from gitext.project.packages.manifests import Workspace
from gitext.text import shell_word

DIGEST_VARIABLE = "GITEXT_PACKAGE_DIGEST"
_ANY_PUSH = ("git push", "git push*", "git push *")
_CI_WATCHER = ("github:ci", "$AW_PACKAGE_DIR/scripts/watch-ci.sh")


def with_packages(config: Config, packages: Sequence[Package]) -> Config:
    """Returns the config with the packages' checks, commands and triggers added."""
    for package in packages:
        config = config.replace(checks=_collect_checks(package) | config.checks)
        if package.manifest:
            config = with_workspace(config, package.manifest, package)
    return config


def with_workspace(config: Config, workspace: Workspace, package: Package | None = None) -> Config:
    """Returns the config with a workspace's commands and triggers added. A package's get its name as a prefix."""
    prefix = f"{package.name}:" if package else ""
    commands = {
        prefix + name: command.replace(
            run=_export_variables(_aim_watcher(prefix + name, command.run), prefix + name, package)
        )
        for name, command in workspace.commands.items()
    }
    triggers = {
        prefix + name: TriggerConfig(
            # Git tells of every push, whoever makes it, and whether the remote took it.
            on="pushed" if trigger.match in _ANY_PUSH else "command",
            match=None if trigger.match in _ANY_PUSH else trigger.match,
            command=prefix + trigger.run if trigger.run in workspace.commands else trigger.run,
            deliver="print" if trigger.delivery == "wake" else "inbox",
        )
        for name, trigger in workspace.triggers.items()
    }
    return config.replace(commands=commands | config.commands, triggers=triggers | config.triggers)


def _aim_watcher(name: str, command: str) -> str:
    """Gives agent-workspace's CI watcher the event's commit, as it would otherwise watch the main checkout's HEAD."""
    return command + ' ${GITEXT_TRIGGER:+--sha "$GITEXT_COMMIT"}' if (name, command) == _CI_WATCHER else command


def _collect_checks(package: Package) -> dict[str, CheckConfig]:
    if package.manifest is None:
        return _make_failing_checks(package)
    checks = {}
    for short_name, check in package.manifest.checks.items():
        name = f"{package.name}:{short_name}"
        checks[name] = check.replace(
            run=_export_variables(check.run, name, package),
            fix=check.fix and _export_variables(check.fix, name, package),
            retest=check.retest and _export_variables(check.retest, name, package),
            paths=check.paths and (*check.paths, f"{PACKAGES_PATH}/{package.name}/**"),
        )
    return checks


def _make_failing_checks(package: Package) -> dict[str, CheckConfig]:
    """Makes a refused package's checks fail, because leaving them out would open the gate."""
    explanation = shell_word(f"{package.refusal} Run: {package.repair}")
    failing = CheckConfig(run=f"printf '%s\\n' {explanation}; exit 1")
    stages = package.lock.checks if package.lock else {"lock": failing.stages}
    return {f"{package.name}:{name}": failing.replace(stages=stages[name]) for name in stages}


def _export_variables(command: str, name: str, package: Package | None) -> str:
    """Puts the package's variables in front of a command.

    As they are part of the command, whatever runs it sets them, and a new digest makes a new check.
    """
    variables = f'AW_WORKSPACE_ROOT="$PWD" AW_COMMAND="{name}"'
    if package and package.lock:
        folder = f'"$PWD/{PACKAGES_PATH}/{package.name}"'
        variables += f" AW_PACKAGE_DIR={folder} GITEXT_PACKAGE_DIR={folder} {DIGEST_VARIABLE}={package.lock.digest}"
    return f"export {variables}; {command}"
