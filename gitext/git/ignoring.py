"""Asks git whether it ignores a path."""

from __future__ import annotations

from gitext.git.repository import ANY_STATUS, Repository


def is_ignored(repo: Repository, path: str) -> bool:
    # A folder that does not exist yet matches a pattern such as build/ only if it is spelled as a folder.
    return repo.run("check-ignore", "--", f"./{path}", f"./{path}/", ok=ANY_STATUS).status == 0
