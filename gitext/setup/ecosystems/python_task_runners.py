"""Finds the command that runs a project's tests once, on one Python, through tox, nox or Hatch."""

from __future__ import annotations

import ast
import re

from gitext.setup.ecosystems.project_files import read_ini, read_python, read_toml, table_at

_TEST_NAMES = ("test", "tests", "unit", "pytest")
# In tox.ini, a line such as `lint: ruff check` holds only in the environments that have that factor.
_FACTORS = re.compile(r"([\w!{},.-]+):\s")


def find_test_command(root: str) -> str | None:
    """Returns a command whose first word is also the name of the package that provides it."""
    return _find_in_tox_ini(root) or _find_in_tox_toml(root) or _find_in_nox(root) or _find_in_hatch(root)


def _find_in_tox_ini(root: str) -> str | None:
    sections = read_ini(root, "tox.ini") or read_ini(root, "setup.cfg")
    commands = sections.get("testenv", {}).get("commands", "").replace("\\\n", " ").strip().splitlines()
    conditions = [_FACTORS.match(command) for command in commands]
    factors = {factor for found in conditions if found for factor in re.split(r"[{},-]", found[1])}
    for name in _TEST_NAMES:
        if f"testenv:{name}" in sections:
            return f"tox -e {name}"
        if name in factors:
            return f"tox -e py-{name}"
    # An environment with no command passes, so `py` is only proposed if one is sure to run.
    return "tox -e py" if None in conditions else None


def _find_in_tox_toml(root: str) -> str | None:
    settings = table_at(read_toml(root, "pyproject.toml"), "tool", "tox") or read_toml(root, "tox.toml")
    if name := next((name for name in _TEST_NAMES if name in table_at(settings, "env")), None):
        return f"tox -e {name}"
    return "tox -e py" if table_at(settings, "env_run_base").get("commands") else None


def _find_in_nox(root: str) -> str | None:
    sessions = {
        node.name
        for node in read_python(root, "noxfile.py").body
        if isinstance(node, ast.FunctionDef) and any("session" in ast.unparse(each) for each in node.decorator_list)
    }
    # Otherwise nox runs the session for every Python that it lists, and passes if none of them is installed.
    return next((f"nox --force-python 3 -s {name}" for name in _TEST_NAMES if name in sessions), None)


def _find_in_hatch(root: str) -> str | None:
    environments = table_at(read_toml(root, "pyproject.toml"), "tool", "hatch", "envs")
    environments |= table_at(read_toml(root, "hatch.toml"), "envs")
    if "hatch-test" in environments:
        return "hatch test"
    for name in _TEST_NAMES:
        if name in table_at(environments, "default", "scripts"):
            return f"hatch run {name}"
        for script in (*_TEST_NAMES, "run"):
            if script in table_at(environments, name, "scripts"):
                return f"hatch run {name}:{script}"
    for name in (*_TEST_NAMES, "default"):
        if "pytest" in str(table_at(environments, name).get("dependencies")):
            return f"hatch run {name}:pytest"
    return None
