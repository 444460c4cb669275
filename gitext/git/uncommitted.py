"""Copies a checkout's uncommitted changes to another, and takes them out of the first."""

from __future__ import annotations

import os

from gitext import files
from gitext.git import changes
from gitext.git.process import as_fields
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitext.git.repository import Repository

_PATHS_FROM_INPUT = ("--pathspec-from-file=-", "--pathspec-file-nul")


class Snapshot(Value):
    """A checkout's uncommitted state."""

    head: str
    staged: str
    working: str


def take_snapshot(repo: Repository, scratch_index: str) -> Snapshot:
    """Stores the staged and the working files, untracked ones included. `scratch_index` ends up holding the latter."""
    files.remove(f"{scratch_index}.lock")
    files.remove(scratch_index)
    files.copy_with_time(os.path.join(repo.git_dir, "index"), scratch_index)
    env = {"GIT_INDEX_FILE": scratch_index}
    staged = repo.run("write-tree", env=env).text
    repo.run("add", "--all", "--sparse", env=env)
    return Snapshot(head=repo.resolve("HEAD") or "", staged=staged, working=repo.run("write-tree", env=env).text)


def apply_snapshot(repo: Repository, snapshot: Snapshot) -> None:
    repo.run("read-tree", "--reset", "-u", "--no-recurse-submodules", snapshot.working)
    if repo.is_enabled("core.sparsecheckout"):
        # Git has left out the changed files that lie outside the sparse patterns.
        changed = changes.between(repo, snapshot.head, snapshot.working)
        paths = (change.path for change in changed if change.new.mode not in (changes.ABSENT, changes.GITLINK))
        writing = ("checkout-index", "--force", "--ignore-skip-worktree-bits", "-z", "--stdin")
        repo.run("-c", "index.sparse=false", *writing, stdin=as_fields(paths))
    repo.run("read-tree", "--reset", snapshot.staged)


def discard_edits(repo: Repository, paths: Iterable[str], scratch_index: str) -> None:
    """Puts the paths back as HEAD has them, and unstages everything. `scratch_index` is from `take_snapshot`."""
    if listed := as_fields(paths):
        restore = ("restore", "--source=HEAD", "--staged", "--worktree", "--no-recurse-submodules", *_PATHS_FROM_INPUT)
        repo.run("--literal-pathspecs", *restore, stdin=listed, env={"GIT_INDEX_FILE": scratch_index})
    repo.run("read-tree", "--reset", "HEAD", sheltered=True)
    # This only spares the next command some work, so it may give way to whoever has taken the index.
    repo.run("update-index", "-q", "--refresh", ok=(0, 1, 128), sheltered=True)
