"""Asks about the repositories that are checked out inside a work tree: submodules and nested clones."""

from __future__ import annotations

import os

from gitext.git import process
from gitext.git.process import Finished, Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Set

_GIT_DIRECTORY = frozenset(("HEAD", "objects", "refs"))


def is_repository(folder: str, names: Set[str]) -> bool:
    """Whether a folder with these entries is a work tree or a bare repository."""
    # uv marks its cache with an empty `.git` file.
    link = os.path.join(folder, ".git")
    is_work_tree = ".git" in names and not (os.path.isfile(link) and os.path.getsize(link) == 0)
    return is_work_tree or names >= _GIT_DIRECTORY


def has_commit(root: str, commit: str) -> bool:
    return os.path.exists(os.path.join(root, ".git")) and _ask(root, "cat-file", "-e", commit).status == 0


def is_unpushed(root: str, commit: str) -> bool:
    """Whether the repository at `root` holds the commit, and knows of no remote that does."""
    return has_commit(root, commit) and bool(_ask(root, "rev-list", "-1", commit, "--not", "--remotes").stdout)


def _ask(root: str, *arguments: str) -> Finished:
    environment = {name: value for name, value in os.environ.items() if name not in process.LOCAL_VARIABLES}
    return Git(["-C", root, "--git-dir=.git", *arguments], environment).finish()
