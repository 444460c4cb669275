"""Finds what was pushed on top of a commit, and the refs that lead to it."""

from __future__ import annotations

from gitext.git import history
from gitext.git.refs import TAGS
from gitext.git.repository import Repository

_LIMIT = 100


def tips_containing(repo: Repository, remote: str, commit: str) -> list[str]:
    """The tips of the remote's branches that contain the commit, as last fetched."""
    listed = repo.run("for-each-ref", "--format=%(objectname)", f"--contains={commit}", f"refs/remotes/{remote}/")
    return list(dict.fromkeys(listed.lines))


def tags_at(repo: Repository, commit: str) -> list[str]:
    return repo.run("for-each-ref", "--format=%(refname:lstrip=2)", f"--points-at={commit}", TAGS).lines


def between(repo: Repository, commit: str, tips: list[str]) -> list[str]:
    """The newest descendants of the commit that the tips reach."""
    options = ("--ancestry-path", "--topo-order", f"--max-count={_LIMIT}")
    return history.commit_ids(repo, tips, [commit], *options) if set(tips) - {commit} else []
