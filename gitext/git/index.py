"""Cheap questions for a hook that runs in every commit."""

from __future__ import annotations

import os

from gitext import files
from gitext.git.process import Git
from gitext.git.repository import Repository

_MAX_SEARCHED_BYTES = 1 << 20


def tip_of(repo: Repository, ref: str) -> str | None:
    """The id of a ref that all worktrees share. Where refs are small files, it starts no git."""
    # Git packs a ref before it deletes the loose one, so this order cannot miss it.
    loose, packed = f"{repo.common_dir}/{ref}", f"{repo.common_dir}/packed-refs"
    tip = files.read_line(loose) if os.path.isfile(loose) else ""
    if len(tip) == len(repo.null_id) and tip.isalnum():
        return tip
    is_large = os.path.exists(packed) and os.path.getsize(packed) > _MAX_SEARCHED_BYTES
    if tip or is_large or os.path.exists(f"{repo.common_dir}/reftable"):
        return repo.resolve(ref)
    before, found, _ = (files.read_bytes(packed) or b"").partition(os.fsencode(f" {ref}\n"))
    return before[-len(repo.null_id) :].decode() if found else None


def list_paths(repo: Repository, index_file: str | None) -> Git:
    """Starts listing what an index, by default the worktree's own, changes against HEAD, which may be unborn."""
    env = {"GIT_INDEX_FILE": index_file} if index_file else None
    shape = ("--name-only", "--no-renames", "--no-relative", "--ignore-submodules=none", "-z")
    return repo.start("diff", "--cached", *shape, env=env).spare()


def write_tree(repo: Repository, index: str) -> str:
    # `write-tree` locks and rewrites the index that it reads, which belongs to the commit in progress.
    copy = os.path.join(repo.git_dir, f"gitext-staged-{os.urandom(6).hex()}")
    try:
        copy_index(index, copy)
        return repo.run("write-tree", "--missing-ok", env={"GIT_INDEX_FILE": copy}).text
    finally:
        files.remove(copy)


def copy_index(index: str, copy: str) -> None:
    """Git needs the index's own time to notice an edit made within the same second. No index is an empty one."""
    if os.path.exists(index):
        files.copy_with_time(index, copy)
