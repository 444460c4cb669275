"""Finds what differs: between trees, in commits, and in a work tree."""

from __future__ import annotations

import os

from gitext.git.process import as_lines, c_quoted
from gitext.git.repository import Repository
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

GITLINK = "160000"
ABSENT = "000000"

# Without this, `git status` rewrites the index, and its lock makes the owner's own git commands fail.
_LOOK_ONLY = {"GIT_OPTIONAL_LOCKS": "0"}
_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")


class Entry(Value):
    mode: str
    id: str


class Change(Value):
    path: str
    old: Entry
    new: Entry


def between(repo: Repository, old: str, new: str) -> list[Change]:
    return _parsed(repo.diff_trees(*_RAW, old, new).fields)


def between_each(repo: Repository, trees: Sequence[tuple[str, str]]) -> dict[tuple[str, str], list[Change]]:
    """`between` for many pairs of tree ids, in one process."""
    question = as_lines(dict.fromkeys(f"{old} {new}" for old, new in trees))
    fields = iter(os.fsdecode(repo.diff_trees(*_RAW, "--stdin", stdin=question).stdout).split("\0"))
    found: dict[tuple[str, str], list[Change]] = {}
    for field in fields:
        # Even with -z, git ends the line that names a pair with a newline.
        *pairs, header = field.split("\n")
        if pairs:
            old, new = pairs[-1].split()
        if header:
            found.setdefault((old, new), []).extend(_parsed([header, next(fields)]))
    return found


def in_commits(repo: Repository, commits: Iterable[str]) -> list[Change]:
    """What each commit changes against its parent. A merge gives nothing."""
    return _parsed(repo.diff_trees(*_RAW, "--root", "--no-commit-id", "--stdin", stdin=as_lines(commits)).fields)


def _parsed(fields: list[str]) -> list[Change]:
    found = []
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = header[1:].split()
        found.append(Change(path=path, old=Entry(mode=old_mode, id=old_id), new=Entry(mode=new_mode, id=new_id)))
    return found


def uncommitted(
    repo: Repository, *, untracked: bool = True, each_file: bool = False, submodules: bool = True
) -> list[str]:
    """The paths that `git status` lists, whatever the user's config hides."""
    options = (
        f"--untracked-files={('all' if each_file else 'normal') if untracked else 'no'}",
        f"--ignore-submodules={'none' if submodules else 'all'}",
    )
    listed = repo.run("status", "--porcelain", "-z", "--no-renames", *options, env=_LOOK_ONLY)
    return [entry[3:] for entry in listed.fields]


def blob_ids(repo: Repository, paths: Sequence[str]) -> dict[str, str]:
    """The id that each of the work tree's regular files would get if it were added."""
    ids = repo.run("hash-object", "--stdin-paths", stdin=as_lines(map(c_quoted, paths))).lines if paths else []
    return dict(zip(paths, ids, strict=True))
