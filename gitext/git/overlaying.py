"""Stores the tree that some changes make of another."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence

from gitext.git.changes import Change
from gitext.git.process import as_fields
from gitext.git.repository import Repository


def overlaid(repo: Repository, tree: str, changes: Sequence[Change]) -> str:
    # To --index-info, the mode of an absent file means removal.
    entries = as_fields(f"{change.new.mode} {change.new.id}\t{change.path}" for change in changes)
    whole_index = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false")
    with tempfile.TemporaryDirectory(prefix="gitext-") as folder:
        index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        repo.run(*whole_index, "read-tree", tree, env=index)
        repo.run(*whole_index, "update-index", "-z", "--index-info", stdin=entries, env=index)
        return repo.run(*whole_index, "write-tree", env=index).text
