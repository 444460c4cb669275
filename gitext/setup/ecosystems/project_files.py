"""Reads the files that tell how a project is built. A missing file reads as an empty one."""

from __future__ import annotations

import os
from typing import Any

from gitext import files


def has_file(root: str, *names: str) -> bool:
    return any(os.path.isfile(os.path.join(root, name)) for name in names)


def read_text(root: str, name: str) -> str:
    return files.read_loosely(os.path.join(root, name))


def read_toml(root: str, name: str) -> dict[str, Any]:
    """Reads a TOML file. One that is not valid reads as an empty one, as its own tools will say what is wrong."""
    import tomllib

    try:
        return tomllib.loads(read_text(root, name))
    except tomllib.TOMLDecodeError:
        return {}


def table_at(document: object, *keys: str) -> dict[str, Any]:
    """Returns the table under these keys, or an empty one if something else is there."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}
