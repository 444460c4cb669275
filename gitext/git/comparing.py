"""Compares the commits that hold gitext's own data."""

from __future__ import annotations

from gitext.git import changes
from gitext.git.process import GitError
from gitext.git.repository import Repository
from gitext.value import Value

_LATEST_TIME = 2**32 - 1


class Tip(Value):
    id: str
    kind: str


class Difference(Value):
    """The blobs, by path, that each side has and the other has not at that path."""

    first: dict[str, str]
    second: dict[str, str]


def tips(repo: Repository, *prefixes: str) -> dict[str, Tip]:
    """Each ref under the prefixes, with what it points at."""
    lines = repo.run("for-each-ref", "--format=%(refname) %(objectname) %(objecttype)", *prefixes).lines
    rows = (line.rsplit(" ", 2) for line in lines)
    return {ref: Tip(id=object_id, kind=kind) for ref, object_id, kind in rows}


def difference(repo: Repository, first: str, second: str) -> Difference:
    """Git skips equal subtrees, so the cost follows the difference."""
    found = Difference(first={}, second={})
    for change in changes.between(repo, first, second):
        for side, entry in ((found.first, change.old), (found.second, change.new)):
            if entry.mode not in (changes.ABSENT, changes.GITLINK):
                side[change.path] = entry.id
    return found


def stable_merge_base(repo: Repository, first: str, second: str) -> str | None:
    """Where there are several, the same one in every clone."""
    return min(repo.run("merge-base", "--all", first, second, ok=(0, 1)).lines, default=None)


def commit_time(repo: Repository, commit: str) -> int:
    header = content(repo, commit).partition(b"\n\n")[0].split(b"\n")
    words = next((line.split() for line in header if line.startswith(b"committer ")), [])
    seconds = words[-2][:11] if len(words) > 2 else b""
    return min(int(seconds), _LATEST_TIME) if seconds.isdigit() else 0


def content(repo: Repository, object_id: str) -> bytes:
    """An object that cannot be read is an error: taken for empty, it would be merged away."""
    found = repo.find(object_id, content=True)
    if found is None:
        raise GitError("cat-file", f"the object {object_id} is missing from this repository")
    return found.content
