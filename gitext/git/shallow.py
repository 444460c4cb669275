"""Fetches the history that a shallow or single-branch clone lacks. No ref moves."""

from __future__ import annotations

import os

from gitext import files
from gitext.git import refs
from gitext.git.process import as_lines
from gitext.git.remote_branches import QUIET_FETCH
from gitext.git.repository import ANY_STATUS, Repository


def boundary(repo: Repository) -> frozenset[str]:
    """The commits whose parents were not fetched."""
    return frozenset(files.read_line(os.path.join(repo.common_dir, "shallow")).split())


def deepen(repo: Repository, remote: str, by: int) -> bool:
    """Whether it got more history."""
    before = boundary(repo)
    if before:
        repo.run(*QUIET_FETCH, f"--deepen={by}", "--stdin", "--", remote, stdin=as_lines(before))
        # A running cat-file keeps the boundary that it started with.
        repo.close()
    return boundary(repo) != before


def fetch_object(repo: Repository, remote: str, object_id: str) -> None:
    """Asks for a commit or tag that is not here; a shallow clone gets it without its history."""
    if not repo.find(object_id):
        depth = ["--depth=1"] if boundary(repo) else []
        repo.run(*QUIET_FETCH, *depth, "--", remote, object_id, ok=ANY_STATUS)
        repo.close()


def look_up(repo: Repository, remote: str, name: str) -> str | None:
    """What a branch, a tag, a full ref name or HEAD stands for on the remote."""
    candidates = [name] if name == "HEAD" or name.startswith("refs/") else [refs.HEADS + name, f"refs/tags/{name}"]
    listed = dict(line.split("\t")[::-1] for line in repo.run("ls-remote", "--", remote, *candidates).lines)
    return next((listed[ref] for ref in candidates if ref in listed), None)
