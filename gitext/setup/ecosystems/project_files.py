"""Reads the files that tell how a project is built. A missing file reads as an empty one."""

from __future__ import annotations

import ast
import configparser
import os
import warnings
from typing import Any

from gitext import files
from gitext.errors import EnvironmentFailure
from gitext.git import work_tree_files
from gitext.git.repository import Repository


def has_file(root: str, *names: str) -> bool:
    return any(os.path.isfile(os.path.join(root, name)) for name in names)


def is_ignored(root: str, *paths: str) -> bool:
    """Says whether git ignores any of the paths, so that a new worktree lacks it. They need not exist."""
    inside = [path for path in dict.fromkeys(paths) if not path.startswith(("..", "/")) and path.isprintable()]
    if not inside:
        return False
    try:
        repo = Repository.open_other(root)
    except EnvironmentFailure:
        return False
    return work_tree_files.is_any_ignored(repo, inside)


def read_text(root: str, name: str) -> str:
    return files.read_loosely(os.path.join(root, name))


def read_toml(root: str, name: str) -> dict[str, Any]:
    """Reads a TOML file. One that is not valid reads as an empty one, as its own tools will say what is wrong."""
    import tomllib

    try:
        return tomllib.loads(read_text(root, name))
    except tomllib.TOMLDecodeError:
        return {}


def read_ini(root: str, name: str) -> dict[str, dict[str, str]]:
    """Reads the sections of an INI file. One that is not valid reads as an empty one."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(read_text(root, name))
    except configparser.Error:
        return {}
    return {section: dict(parser[section]) for section in parser.sections()}


def read_python(root: str, name: str) -> ast.Module:
    """Parses a Python file without running it. One that is not valid reads as an empty one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(read_text(root, name))
    except (SyntaxError, ValueError, RecursionError):
        return ast.parse("")


def table_at(document: object, *keys: str) -> dict[str, Any]:
    """Returns the table under these keys, or an empty one if something else is there."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}
