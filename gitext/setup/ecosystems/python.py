"""Proposes the setup and checks of a Python project.

A landing runs in a clean folder, so setup installs every tool that a check starts. It takes each from the project's
own lists where one has it, which keeps the version that the project chose.
"""

from __future__ import annotations

import glob
import re
from collections.abc import Sequence

from gitext.project.config.loading import CONFIG_PATH
from gitext.setup.ecosystems import pre_commit, python_installers
from gitext.setup.ecosystems.project_files import has_file, read_text, read_toml, table_at
from gitext.setup.ecosystems.proposal import Proposal
from gitext.setup.ecosystems.python_dependencies import DependencyList, find_provider, read_lists
from gitext.setup.ecosystems.python_installers import Installer
from gitext.setup.ecosystems.python_task_runners import find_test_command

_SETTINGS_FILES = ("pyproject.toml", "setup.cfg", "tox.ini")
_TASK_RUNNERS = ("tox", "nox", "hatch")
_RUNTIME_PURPOSES = ("", "base")
_DECLARES_NOTHING = (
    "No file says which packages the project needs, so the new setup installs only the checks' own tools. "
    f"List the packages in requirements.txt, and add `-r requirements.txt` to the end of `setup` in {CONFIG_PATH}."
)
_EGG_INFO = (
    "The new setup makes setuptools write an .egg-info folder into each worktree, where `git add .` would take it. "
    "Add the line *.egg-info/ to .gitignore, and commit that with the config."
)


def propose(root: str) -> Proposal:
    manager = python_installers.find_manager(root)
    # A manager installs only what its lock file has.
    lists = [each for each in read_lists(root) if manager == "pip" or each.kind != "file"]
    checks = _find_checks(root, lists)
    is_declared = manager != "pip" or _declares_packages(root, lists)
    has_environment = has_file(root, ".venv/pyvenv.cfg", "venv/pyvenv.cfg")
    if not (is_declared or has_environment):
        return Proposal(checks=checks)
    if not (checks or has_environment or manager != "pip" or python_installers.is_package(root)):
        # A requirements file alone may serve the docs of a project in another language.
        return Proposal()

    tools = [command.split()[0] for command in checks.values() if not command.startswith("python ")]
    if has_file(root, pre_commit.CONFIG) and (manager in ("pip", "uv") or find_provider(lists, "pre-commit")):
        tools.append("pre-commit")
    has_task_runner = any(tool in _TASK_RUNNERS for tool in tools)
    chosen = _choose_lists(lists, tools, for_tests=not has_task_runner)
    undeclared = [tool for tool in tools if not find_provider(chosen, tool)]
    installer = _plan_installer(root, manager, chosen, undeclared, has_task_runner=has_task_runner)

    def launch(tool: str) -> str:
        if manager == "uv" and tool in undeclared:
            return f"{installer.launcher}--with={tool} "
        if manager == "pip" and tool == "pytest" and not python_installers.is_package(root):
            # This puts the project's folder on the import path, as nothing installs its modules.
            return "python -m "
        return "" if tool in undeclared and tool != "pytest" else installer.launcher

    commands = {name: launch(command.split()[0]) + command for name, command in checks.items()}
    if "pre-commit" in tools:
        commands["pre-commit"] = pre_commit.spell_check(root, launch("pre-commit"))
    notes = [] if is_declared else [_DECLARES_NOTHING]
    if manager in ("poetry", "pdm") and "pytest" in undeclared:
        notes.append(f"pytest is not among the project's dependencies. Add it with: {manager} add --dev pytest")
    if any(" -e " in command for command in installer.setup) and python_installers.leaves_egg_info(root):
        notes.append(_EGG_INFO)
    if "test" not in checks and has_file(root, "tox.ini", "tox.toml", "noxfile.py"):
        notes.append(
            "No tox environment or nox session is plainly that of the tests. Find it with `tox list` or `nox --list`, "
            f'and add [checks.test] with run = "tox -e NAME" or run = "nox -s NAME" to {CONFIG_PATH}.'
        )
    installs = (*tools, "python", "echo", ".venv/bin/pip") if manager == "pip" else ()
    return Proposal(setup=installer.setup, checks=commands, installs=installs, notes=tuple(notes))


def _declares_packages(root: str, lists: Sequence[DependencyList]) -> bool:
    return python_installers.is_package(root) or any(each.packages for each in lists)


def _find_checks(root: str, lists: Sequence[DependencyList]) -> dict[str, str]:
    """Returns each check's command, which starts with the name of its tool."""
    found = {"test": _find_test_command(root, lists), "lint": _find_lint_command(root, lists)}
    return {name: command for name, command in found.items() if command}


def _find_test_command(root: str, lists: Sequence[DependencyList]) -> str | None:
    # pytest by itself needs no second environment, and can repeat just the tests that failed.
    if find_provider(lists, "pytest"):
        return "pytest -q"
    if command := find_test_command(root):
        return command
    is_mentioned = any(re.search(r"\bpytest\b", read_text(root, name)) for name in _SETTINGS_FILES)
    has_plugin = any(package.startswith("pytest-") for each in lists for package in each.packages)
    if is_mentioned or has_plugin or has_file(root, "pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"):
        return "pytest -q"
    if "django" in read_text(root, "manage.py"):
        return "python manage.py test"
    # pytest also runs the tests of unittest. A Makefile is more likely to know how the project runs them.
    has_tests = glob.glob("test*/test*.py", root_dir=root) or glob.glob("test_*.py", root_dir=root)
    has_target = re.search(r"^test *:", read_text(root, "Makefile"), re.MULTILINE)
    return "pytest -q" if has_tests and _declares_packages(root, lists) and not has_target else None


def _find_lint_command(root: str, lists: Sequence[DependencyList]) -> str | None:
    # pre-commit runs the version of ruff that the project pins, and another may find more.
    if re.search(r"\bid: *ruff(-check)?\s", read_text(root, pre_commit.CONFIG)):
        return None
    tools = table_at(read_toml(root, "pyproject.toml"), "tool")
    if not (find_provider(lists, "ruff") or "ruff" in tools or has_file(root, "ruff.toml", ".ruff.toml")):
        return None
    settings = read_toml(root, ".ruff.toml") or read_toml(root, "ruff.toml") or table_at(tools, "ruff")
    return "ruff check --no-fix" if settings.get("fix") else "ruff check"


def _choose_lists(lists: Sequence[DependencyList], tools: Sequence[str], *, for_tests: bool) -> list[DependencyList]:
    """Returns the lists that the tools need, and with `for_tests` those that the project and its tests need."""
    chosen = [each for each in lists if for_tests and (each.is_for_tests or each.purpose in _RUNTIME_PURPOSES)]
    for tool in tools:
        if not find_provider(chosen, tool) and (provider := find_provider(lists, tool)):
            chosen.append(provider)
    if for_tests and "pytest" in tools and not find_provider(chosen, "pytest"):
        # A plugin of pytest brings pytest with it, and marks the list that the tests need.
        chosen += [each for each in lists if any(name.startswith("pytest-") for name in each.packages)][:1]
    return chosen


def _plan_installer(
    root: str, manager: str, lists: Sequence[DependencyList], undeclared: Sequence[str], *, has_task_runner: bool
) -> Installer:
    if manager == "uv":
        return python_installers.plan_uv(root, lists)
    if manager == "poetry":
        return python_installers.plan_poetry(root, lists)
    if manager == "pdm":
        return python_installers.plan_pdm(lists)
    # A task runner installs the project into an environment of its own.
    is_needed = not has_task_runner or any(each.kind in ("main", "extra") for each in lists)
    return python_installers.plan_pip(
        root, lists, undeclared, editable=is_needed and python_installers.is_package(root)
    )
