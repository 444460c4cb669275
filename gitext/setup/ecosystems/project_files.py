"""Reads the files that tell how a project is built. A missing file reads as an empty one."""

from __future__ import annotations

import os

from gitext import files


def has_file(root: str, *names: str) -> bool:
    return any(os.path.isfile(os.path.join(root, name)) for name in names)


def read_text(root: str, name: str) -> str:
    return files.read_loosely(os.path.join(root, name))
