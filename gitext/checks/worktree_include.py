"""Lists the ignored files that `.worktreeinclude` names. That file has the syntax of `.gitignore`, so git reads it."""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Sequence

from gitext import files
from gitext.errors import UsageError
from gitext.git import trees
from gitext.git.repository import Repository

INCLUDE_FILE = ".worktreeinclude"


def is_present(main: Repository) -> bool:
    return bool(main.root and os.path.isfile(os.path.join(main.root, INCLUDE_FILE)))


def list_included(main: Repository, ignored: Sequence[str]) -> list[str]:
    """Lists the files that match and that git ignores. `ignored` has one entry for each wholly ignored folder.

    Such a folder is searched only if a pattern names it: `.env` means the project's own, not those in node_modules.
    """
    assert main.root
    include_file = os.path.join(main.root, INCLUDE_FILE)
    text = files.read_loosely(include_file)
    if "\0" in text:
        problem = f"{include_file} holds NUL bytes, as UTF-16 does, so git would match nothing by it."
        raise UsageError("CONFIG_INVALID", problem, remediation="Save it as UTF-8.")
    if "\r" in text and "\n" not in text:
        problem = f"The lines of {include_file} end in carriage returns, so git would match nothing by it."
        raise UsageError("CONFIG_INVALID", problem, remediation="Save it with LF or CRLF line endings.")
    names = _list_names(text)
    folders = [path for path in ignored if os.path.isdir(os.path.join(main.root, path))]
    skipped = {folder for folder in folders if not any(fnmatch.filter(folder.split("/"), name) for name in names)}
    searched = set(ignored) - skipped
    matching = trees.matching_untracked(main, include_file, skipped)
    return [path for path in matching if _is_in(path, searched) and os.path.isfile(os.path.join(main.root, path))]


def _list_names(text: str) -> set[str]:
    """Lists the names between the patterns' slashes. Stars alone name nothing, unless they are the whole pattern."""
    patterns = [line.rstrip(" ") for line in text.split("\n") if not line.startswith(("#", "!"))]
    names = {name for pattern in patterns for name in pattern.replace("\\", "").split("/") if name.strip("*")}
    return names | {"*" for pattern in patterns if "*" in pattern and not pattern.strip("*/")}


def _is_in(path: str, entries: set[str]) -> bool:
    return bool(path) and (path in entries or _is_in(os.path.dirname(path), entries))
