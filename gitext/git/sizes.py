"""Counts the lines that commits add and remove. Renamed and binary files count for nothing."""

from __future__ import annotations

import os

from gitext.git.process import as_lines
from gitext.git.repository import Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def of_commits(repo: Repository, commits: Sequence[str]) -> dict[str, int]:
    """The changed lines of each commit, none of which may be a merge."""
    sizes = dict.fromkeys(commits, 0)
    current = ""
    for line in _numstat(repo, "--stdin", "--root", stdin=as_lines(commits)):
        if line in sizes:
            current = line
        else:
            sizes[current] += _changed(line)
    return sizes


def between(repo: Repository, old: str, new: str) -> int:
    """The changed lines between two trees or commits."""
    return sum(map(_changed, _numstat(repo, old, new, "--")))


def _numstat(repo: Repository, *arguments: str, stdin: bytes = b"") -> list[str]:
    """Content alone says what is binary.

    Git would take `-diff` from whatever is checked out or staged, so a commit's size would depend on where it is
    judged, and a branch could hide its own. Seen from the git directory, with no index, there is no `.gitattributes`.
    """
    settings = ("-c", "core.attributesFile=/dev/null", "-c", "attr.tree=", "-c", "core.fsmonitor=false")
    env = {"GIT_INDEX_FILE": os.path.join(repo.git_dir, "gitext-no-index"), "GIT_ATTR_NOSYSTEM": "1"}
    counting = ("diff-tree", "-r", "--numstat", "--find-renames", "--no-textconv")
    return repo.view(repo.git_dir, repo.git_dir).run(*settings, *counting, *arguments, stdin=stdin, env=env).lines


def _changed(line: str) -> int:
    return sum(int(count) for count in line.split("\t")[:2] if count.isdigit())
