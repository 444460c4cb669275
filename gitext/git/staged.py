"""Cheap questions for a hook that runs in every commit."""

from __future__ import annotations

import os

from gitext import files
from gitext.git.repository import Repository

_MAX_SEARCHED_BYTES = 1 << 20


def may_have_ref(repo: Repository, ref: str) -> bool:
    """False only if the shared ref is absent. It starts no git, so it can rule out work at no cost."""
    folder = repo.common_dir
    # Git packs a ref before it deletes the loose one, so this order cannot miss it.
    if os.path.exists(f"{folder}/{ref}") or os.path.exists(f"{folder}/reftable"):
        return True
    packed = f"{folder}/packed-refs"
    if os.path.exists(packed) and os.path.getsize(packed) > _MAX_SEARCHED_BYTES:
        return True
    return os.fsencode(f" {ref}\n") in (files.read_bytes(packed) or b"")


def paths(repo: Repository, index_file: str | None) -> list[str]:
    """What an index, by default the worktree's own, changes against HEAD, which may be unborn."""
    env = {"GIT_INDEX_FILE": index_file} if index_file else None
    return repo.run("diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z", env=env).fields
