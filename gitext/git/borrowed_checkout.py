"""Checks out one commit of a repository somewhere else, and leaves no trace of that in the repository."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator

from gitext import files
from gitext.git.clean_checkout import THOROUGH
from gitext.git.repository import READ_TREE, Repository

_WRITTEN = ".git/gitext-written"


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
    for entry in _walk(path):
        if entry.is_file(follow_symlinks=False):
            os.chmod(entry.path, stat.S_IMODE(entry.stat().st_mode) & ~0o222)
    files.write_atomically(os.path.join(path, _WRITTEN), b"")


def was_written_to(path: str) -> bool:
    """Tells whether anything in it is newer than the checkout. This needs no git, as the source may be gone."""
    mark = os.path.join(path, _WRITTEN)
    if not os.path.exists(mark):
        return False
    times = (os.stat(path), *(entry.stat(follow_symlinks=False) for entry in _walk(path)))
    return max(facts.st_mtime_ns for facts in times) > os.stat(mark).st_mtime_ns


def _walk(folder: str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if entry.name != ".git"]
    for entry in entries:
        yield entry
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path)
