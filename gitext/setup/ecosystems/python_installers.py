"""Spells the commands with which uv, Poetry, PDM or plain pip install a Python project and run its tools."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gitext.setup.ecosystems.project_files import has_file, read_ini, read_text, read_toml, table_at
from gitext.setup.ecosystems.python_dependencies import DependencyList, Kind
from gitext.text import shell_word
from gitext.value import Value

_PIP_INSTALL = ".venv/bin/pip install"


class Installer(Value):
    """The commands that fill a worktree's environment, and the words that go before a tool to run it from there."""

    setup: tuple[str, ...] = ()
    launcher: str = ""


def find_manager(root: str) -> str:
    """Returns `uv`, `poetry`, `pdm` or `pip`. Without its lock file, a manager would write one into each worktree."""
    return next((name for name in ("uv", "poetry", "pdm") if has_file(root, f"{name}.lock")), "pip")


def is_package(root: str) -> bool:
    """Tells whether pip can install the project itself."""
    has_tables = read_toml(root, "pyproject.toml").keys() & {"project", "build-system"}
    return bool(has_tables) or has_file(root, "setup.py") or "metadata" in read_ini(root, "setup.cfg")


def leaves_egg_info(root: str) -> bool:
    """Tells whether installing the project writes a folder into it that its `.gitignore` does not name."""
    backend = table_at(read_toml(root, "pyproject.toml"), "build-system").get("build-backend", "setuptools")
    return str(backend).startswith("setuptools") and not re.search(r"egg[-*]", read_text(root, ".gitignore"))


def plan_uv(root: str, lists: Sequence[DependencyList]) -> Installer:
    settings = table_at(read_toml(root, "pyproject.toml"), "tool", "uv")
    defaults = settings.get("default-groups", ["dev"])
    groups = [name for name in _names(lists, "group") if isinstance(defaults, list) and name not in defaults]
    # Without `--frozen`, another version of uv or another index rewrites the lock file, which setup must leave alone.
    words = ["uv sync --frozen", *(["--all-packages"] if "workspace" in settings else [])]
    words += [*_options("--extra", _names(lists, "extra")), *_options("--group", groups)]
    return Installer(setup=(" ".join(words),), launcher="uv run --frozen ")


def plan_poetry(root: str, lists: Sequence[DependencyList]) -> Installer:
    groups = table_at(read_toml(root, "pyproject.toml"), "tool", "poetry", "group")
    optional = [name for name in _names(lists, "group") if table_at(groups, name).get("optional")]
    # An environment in Poetry's cache would outlive its worktree.
    words = ["POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"]
    words += [*_options("--extras", _names(lists, "extra")), *_options("--with", optional)]
    return Installer(setup=(" ".join(words),), launcher="poetry run ")


def plan_pdm(lists: Sequence[DependencyList]) -> Installer:
    # PDM installs every development group by itself, and calls an extra a group.
    return Installer(setup=(" ".join(["pdm sync", *_options("--group", _names(lists, "extra"))]),), launcher="pdm run ")


def plan_pip(root: str, lists: Sequence[DependencyList], packages: Sequence[str], *, editable: bool) -> Installer:
    """Makes a `.venv` with the lists, the packages, and the project itself if `editable`."""
    extras, groups = ",".join(_names(lists, "extra")), _names(lists, "group")
    words = ["-e", shell_word(f".[{extras}]" if extras else ".")] if editable else []
    words += [*_options("-r", _names(lists, "file")), *_options("--group", groups), *packages]
    setup = ["python3 -m venv .venv"]
    if ".venv" not in {line.strip("/* ") for line in read_text(root, ".gitignore").splitlines()}:
        # Before Python 3.13 an environment does not ignore itself, and `git add .` would take all of it.
        setup.append("echo '*' > .venv/.gitignore")
    if groups:
        # That is the first pip to know `--group`.
        setup.append(f"{_PIP_INSTALL} 'pip>=25.1'")
    if words:
        setup.append(" ".join([_PIP_INSTALL, *words]))
    return Installer(setup=tuple(setup))


def _names(lists: Sequence[DependencyList], kind: Kind) -> list[str]:
    return list(dict.fromkeys(each.name for each in lists if each.kind == kind))


def _options(option: str, values: Sequence[str]) -> list[str]:
    return [f"{option} {shell_word(value)}" for value in values]
