"""Checks out one commit of a repository somewhere else, and leaves no trace of that in the repository."""

from __future__ import annotations

import os
import stat

from gitext import files
from gitext.git.clean_checkout import THOROUGH
from gitext.git.repository import READ_TREE, Repository


def write_read_only(source: Repository, commit: str, path: str) -> None:
    """Makes a repository at `path` that borrows the source's objects, with the commit's files write-protected.

    The folders stay writable, or `git worktree remove` and `rm -r` could not delete them.
    """
    git_dir = os.path.join(path, ".git")
    os.makedirs(path)
    borrower = Repository(common_dir=git_dir, git_dir=git_dir, root=path, object_format=source.object_format)
    borrower.run(*THOROUGH, "init", "--quiet", "--template=", f"--object-format={source.object_format}")
    files.write_atomically(f"{git_dir}/objects/info/alternates", os.fsencode(f"{source.common_dir}/objects\n"))
    if boundary := files.read_bytes(f"{source.common_dir}/shallow"):
        files.write_atomically(f"{git_dir}/shallow", boundary)
    borrower.run(*THOROUGH, "update-ref", "--no-deref", "HEAD", commit)
    # Only the source has its filters, and can fetch what a partial clone lacks.
    writer = source.view(source.git_dir, path)
    writer.run(*THOROUGH, *READ_TREE, "--reset", "-u", commit, env={"GIT_INDEX_FILE": f"{git_dir}/index"})
    _protect_files(path)


def _protect_files(folder: str) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                os.chmod(entry.path, stat.S_IMODE(entry.stat().st_mode) & ~0o222)
            elif entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                _protect_files(entry.path)
