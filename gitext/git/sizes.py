"""Counts the lines that commits add and remove. Renamed and binary files count for nothing."""

from __future__ import annotations

from gitext.git.process import as_lines
from gitext.git.repository import Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_COUNTING = ("--numstat", "--find-renames", "--no-textconv")


def of_commits(repo: Repository, commits: Sequence[str]) -> dict[str, int]:
    """The changed lines of each commit, none of which may be a merge."""
    question = as_lines(commits)
    sizes = dict.fromkeys(commits, 0)
    current = ""
    for line in repo.run("diff-tree", "--stdin", "-r", "--root", *_COUNTING, stdin=question).lines:
        if line in sizes:
            current = line
        else:
            sizes[current] += _changed(line)
    return sizes


def staged(repo: Repository, base: str, index_file: str | None) -> int:
    """The changed lines between `base` and an index, by default the worktree's own."""
    env = {"GIT_INDEX_FILE": index_file} if index_file else None
    return sum(map(_changed, repo.run("diff-index", "--cached", *_COUNTING, base, "--", env=env).lines))


def _changed(line: str) -> int:
    return sum(int(count) for count in line.split("\t")[:2] if count.isdigit())
