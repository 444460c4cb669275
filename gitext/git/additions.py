"""Lists the file contents that commits bring in."""

from __future__ import annotations

from gitext import parallel
from gitext.git.process import as_lines
from gitext.git.repository import Repository
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

_COMMITS_FOR_ONE_GIT = 2500


class Addition(Value):
    commit: str
    path: str
    blob: str
    replaces: tuple[str, ...]
    """The blobs that the commit's parents have at that path."""


def of_commits(repo: Repository, commits: Iterable[str]) -> list[Addition]:
    """A merge brings in the files that none of its parents has as they are."""
    listed = list(commits)
    parts = [listed[start : start + _COMMITS_FOR_ONE_GIT] for start in range(0, len(listed), _COMMITS_FOR_ONE_GIT)]
    return [added for found in parallel.each(lambda part: _of_some(repo, part), parts) for added in found]


def _of_some(repo: Repository, commits: list[str]) -> list[Addition]:
    options = ("--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-abbrev", "--no-renames")
    fields = iter(repo.diff_trees(*options, stdin=as_lines(commits)).fields)
    found, commit = [], ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        *words, _ = field.lstrip(":").split()
        modes, blobs, path = words[: len(words) // 2], words[len(words) // 2 :], next(fields)
        if modes[-1].startswith("100"):
            found.append(Addition(commit=commit, path=path, blob=blobs[-1], replaces=tuple(blobs[:-1])))
    return found


def files_holding(repo: Repository, commits: Sequence[str], line: bytes) -> list[str]:
    """The files of these commits that hold the text, each as COMMIT:PATH. It never appears among git's arguments."""
    return repo.run("grep", "-z", "-l", "--no-color", "-F", "-f", "-", *commits, "--", stdin=line, ok=(0, 1)).fields
