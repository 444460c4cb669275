"""Merges in memory, with git's own merge machinery."""

from __future__ import annotations

from gitext.git.process import GitError
from gitext.git.repository import Repository
from gitext.value import Value


class Merge(Value):
    tree: str
    conflicts: tuple[str, ...]


def merge(repo: Repository, ours: str, theirs: str, *, drivers: bool = True) -> Merge:
    """Without `drivers`, a file that the user's own merge driver would settle is a conflict."""
    disabled = [] if drivers else [key for key in repo.settings if key.startswith("merge.") and key.endswith(".driver")]
    settings = [word for key in disabled for word in ("-c", f"{key}=false")]
    options = ("--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z")
    merged = repo.run(*settings, "merge-tree", *options, ours, theirs, ok=(0, 1))
    if not merged.fields:
        raise GitError("merge-tree", merged.stderr)
    tree, *paths = merged.fields
    conflicts = tuple(path for path in paths if path)
    # A directory split by a rename is a conflict that belongs to no file.
    return Merge(tree=tree, conflicts=conflicts or (("(a renamed directory)",) if merged.status else ()))
