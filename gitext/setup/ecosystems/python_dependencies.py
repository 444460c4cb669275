"""Reads the lists of packages that a Python project declares: requirements files, extras and dependency groups."""

from __future__ import annotations

import ast
import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from gitext.setup.ecosystems.project_files import read_ini, read_python, read_text, read_toml, table_at
from gitext.value import Value

_REQUIREMENTS_FILES = ("*requirements*.txt", "requirements/*.txt", "test*/*requirements*.txt")
_NAME_AND_EXTRAS = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?")
_INCLUDED_FILE = re.compile(r"\s*(?:-r|--requirement)[\s=]*(\S+)")
_TEST_NAMES = ("test", "tests", "testing")
_DEVELOPMENT_NAMES = ("dev", "develop", "development", "local")

Kind = Literal["main", "file", "extra", "group"]


class DependencyList(Value):
    """Packages that are installed together. `name` is a file's path, or the name of an extra or a group."""

    kind: Kind
    name: str
    packages: frozenset[str]

    @property
    def purpose(self) -> str:
        """What the list is for, such as `dev` for `requirements-dev.txt`. It is empty for the project's own needs."""
        words = re.split(r"[-_/.]", self.name.removesuffix(".txt").lower())
        return "-".join(word for word in words if word != "requirements")

    @property
    def is_for_tests(self) -> bool:
        return self.purpose in _TEST_NAMES


def read_lists(root: str) -> list[DependencyList]:
    """Returns every list that the project declares, with those of `pyproject.toml` first."""
    pyproject = read_toml(root, "pyproject.toml")
    project = table_at(pyproject, "project")
    extras = table_at(project, "optional-dependencies") or _read_setuptools_extras(root)
    groups = table_at(pyproject, "dependency-groups") | _read_tool_groups(pyproject)
    own_name = _normalize(str(project.get("name", "")))
    main = {"": [*_as_list(project.get("dependencies")), *table_at(pyproject, "tool", "poetry", "dependencies")]}

    declared: dict[Kind, Mapping[str, object]] = {"main": main, "group": groups, "extra": extras}
    lists = [
        DependencyList(kind=kind, name=name, packages=frozenset(_expand(name, table, extras, own_name, set())))
        for kind, table in declared.items()
        for name in table
    ]
    paths = sorted({path for pattern in _REQUIREMENTS_FILES for path in glob.glob(pattern, root_dir=root)})
    return lists + [
        DependencyList(kind="file", name=path, packages=frozenset(_read_requirements(root, path, set())))
        for path in paths
    ]


def find_provider(lists: Sequence[DependencyList], package: str) -> DependencyList | None:
    """Returns the list to install for a package: that of the tests, then that for development, then the shortest."""
    return min(
        (each for each in lists if package in each.packages),
        key=lambda each: (not each.is_for_tests, each.purpose not in _DEVELOPMENT_NAMES, len(each.packages)),
        default=None,
    )


def _expand(
    name: str, table: Mapping[str, object], extras: Mapping[str, object], own_name: str, seen: set[str]
) -> Iterator[str]:
    """Yields the packages of an extra or a group, with those of the groups and the project's extras that it names."""
    key = f"{'extra' if table is extras else 'group'} {name}"
    if key in seen:
        return
    seen.add(key)
    for entry in _as_list(table.get(name)):
        if isinstance(entry, dict):
            yield from _expand(str(entry.get("include-group")), table, extras, own_name, seen)
        elif requirement := _NAME_AND_EXTRAS.match(str(entry)):
            package = _normalize(requirement[1])
            yield package
            if package == own_name:
                for extra in (requirement[2] or "").split(","):
                    yield from _expand(extra.strip(), extras, extras, own_name, seen)


def _read_requirements(root: str, path: str, seen: set[str]) -> Iterator[str]:
    if path in seen:
        return
    seen.add(path)
    for line in read_text(root, path).splitlines():
        if included := _INCLUDED_FILE.match(line):
            yield from _read_requirements(
                root, os.path.normpath(os.path.join(os.path.dirname(path), included[1])), seen
            )
        elif requirement := _NAME_AND_EXTRAS.match(line):
            yield _normalize(requirement[1])


def _read_tool_groups(pyproject: Mapping[str, object]) -> dict[str, object]:
    """Returns the groups that Poetry, PDM and uv keep in tables of their own."""
    groups = dict(table_at(pyproject, "tool", "pdm", "dev-dependencies"))
    poetry = table_at(pyproject, "tool", "poetry")
    for name in table_at(poetry, "group"):
        if packages := table_at(poetry, "group", name, "dependencies"):
            groups[name] = list(packages)
    older = [
        *table_at(poetry, "dev-dependencies"),
        *_as_list(table_at(pyproject, "tool", "uv").get("dev-dependencies")),
    ]
    if older:
        groups["dev"] = [*older, *_as_list(groups.get("dev") or table_at(pyproject, "dependency-groups").get("dev"))]
    return groups


def _read_setuptools_extras(root: str) -> dict[str, object]:
    """Returns the extras of `setup.cfg`, and those that `setup.py` spells out in its call. Nothing is run."""
    section = read_ini(root, "setup.cfg").get("options.extras_require", {})
    extras: dict[str, object] = {name: value.splitlines() for name, value in section.items()}
    for node in ast.walk(read_python(root, "setup.py")):
        if isinstance(node, ast.keyword) and node.arg == "extras_require" and isinstance(node.value, ast.Dict):
            for key, value in zip(node.value.keys, node.value.values, strict=True):
                if isinstance(key, ast.Constant):
                    extras[str(key.value)] = [part.value for part in ast.walk(value) if isinstance(part, ast.Constant)]
    return extras


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _normalize(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
