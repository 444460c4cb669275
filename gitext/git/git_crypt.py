"""Lets git-crypt's filters work in a linked worktree.

They look for their keys in the git directory of the worktree that they run in, and only the main one has them.
"""

from __future__ import annotations

import os

from gitext import files

_KEYS = "git-crypt"


def share_keys(common_dir: str, git_dir: str) -> bool:
    """Links an admin directory to the keys while the repository is unlocked, and says whether that has changed.

    With a link and no copy, `git-crypt lock` still removes every key from the disk.
    """
    shared, link = os.path.join(common_dir, _KEYS), os.path.join(git_dir, _KEYS)
    present = os.readlink(link) if os.path.islink(link) else None
    wanted = os.path.relpath(shared, git_dir) if files.names_in(os.path.join(shared, "keys")) else None
    # A real folder holds the keys of someone who ran `git-crypt unlock` in that worktree.
    if present == wanted or (present is None and os.path.exists(link)):
        return False
    files.remove(link)
    if wanted:
        os.symlink(wanted, link)
    return True
