"""Reads the attributes that a stored tree gives a path."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence

from gitext import files
from gitext.git.repository import Repository
from gitext.git.work_tree_files import read_attributes


def read_stored(repo: Repository, tree: str, path: str) -> dict[str, bytes]:
    """Reads the tree's `.gitattributes` files that can speak of the path, by their own paths."""
    folders = path.split("/")[:-1]
    if ".." in folders:
        return {}
    names = ["/".join([*folders[:depth], ".gitattributes"]) for depth in range(len(folders) + 1)]
    found = repo.find_each((f"{tree}:{name}" for name in names), content=True)
    return {name: file.content for name, file in zip(names, found, strict=True) if file and file.kind == "blob"}


def read_by(repo: Repository, stored: Mapping[str, bytes], path: str, names: Sequence[str]) -> dict[str, bool]:
    """Returns whether each specified attribute is on or off, as if the work tree held only the `stored` files.

    `check-attr --source` would do this, but came only with git 2.40.
    """
    with tempfile.TemporaryDirectory(prefix="gitext-") as folder:
        for name, content in stored.items():
            files.write_atomically(os.path.join(folder, name), content)
        states = read_attributes(repo.view(repo.git_dir, folder), [path], names, env=repo.without_index)
    return {name: state for (_, name), state in states.items()}
