"""Tells when two spellings of a path name one file, as they do on a disk that ignores case and Unicode form."""

from __future__ import annotations

import os

from gitext.lookalikes import folded


def is_ignored_at(path: str) -> bool:
    """Whether the disk ignores case. `path` must exist, and its last name must hold a letter."""
    folder, name = os.path.split(path)
    return os.path.lexists(os.path.join(folder, name.swapcase()))


def as_on_disk(path: str) -> str:
    """Spells an absolute path as its folders list it, as far as it exists. `realpath` keeps the given spelling."""
    found = os.sep
    for name in filter(None, path.split(os.sep)):
        found = os.path.join(found, _listed_name(found, name))
    return found


def _listed_name(folder: str, name: str) -> str:
    try:
        names = os.listdir(folder) if os.path.lexists(os.path.join(folder, name)) else []
    except OSError:
        return name
    if name in names:
        return name
    wanted = folded(name)
    return next((listed for listed in names if folded(listed) == wanted), name)
