"""Finds what differs between trees, in commits and in a work tree, and counts the changed lines."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from gitext.git.process import as_lines, c_quoted
from gitext.git.repository import Repository
from gitext.value import Value

GITLINK = "160000"
ABSENT = "000000"
REGULAR = "100"
"""How the mode of a regular file starts, whether or not it is executable."""

# Without this, `git status` rewrites the index, and its lock makes the owner's own git commands fail.
_LOOK_ONLY = {"GIT_OPTIONAL_LOCKS": "0"}
_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")

_COMMITS_FOR_ONE_GIT = 2500


class TreeEntry(Value):
    mode: str
    id: str

    @property
    def is_regular_file(self) -> bool:
        return self.mode.startswith(REGULAR)


class Change(Value):
    """One path with its entries before and after. A side that lacks the path has the mode ABSENT."""

    path: str
    old: TreeEntry
    new: TreeEntry


def between(repo: Repository, old: str, new: str) -> list[Change]:
    """Lists the changes from one tree or commit to another. A rename counts as a removal and an addition."""
    return _parse_changes(repo.diff_trees(*_RAW, old, new).fields)


def between_each(repo: Repository, trees: Sequence[tuple[str, str]]) -> dict[tuple[str, str], list[Change]]:
    """Lists the changes for many pairs of tree ids, with one process."""
    question = as_lines(dict.fromkeys(f"{old} {new}" for old, new in trees))
    fields = iter(os.fsdecode(repo.diff_trees(*_RAW, "--stdin", stdin=question).stdout).split("\0"))
    found: dict[tuple[str, str], list[Change]] = {}
    for field in fields:
        # Even with -z, git ends the line that names a pair with a newline.
        *pairs, header = field.split("\n")
        if pairs:
            old, new = pairs[-1].split()
        if header:
            found.setdefault((old, new), []).extend(_parse_changes([header, next(fields)]))
    return found


def in_commits(repo: Repository, commits: Iterable[str]) -> list[Change]:
    """Lists what each commit changes against its parent. A merge gives nothing."""
    return _parse_changes(repo.diff_trees(*_RAW, "--root", "--no-commit-id", "--stdin", stdin=as_lines(commits)).fields)


def _parse_changes(fields: list[str]) -> list[Change]:
    found = []
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = header[1:].split()
        found.append(
            Change(path=path, old=TreeEntry(mode=old_mode, id=old_id), new=TreeEntry(mode=new_mode, id=new_id))
        )
    return found


def uncommitted(
    repo: Repository, *, untracked: bool = True, each_file: bool = False, submodules: bool = True
) -> list[str]:
    """Lists the paths that `git status` shows, including those that the user's config hides."""
    options = (
        f"--untracked-files={('all' if each_file else 'normal') if untracked else 'no'}",
        f"--ignore-submodules={'none' if submodules else 'all'}",
    )
    listed = repo.run("status", "--porcelain", "-z", "--no-renames", *options, env=_LOOK_ONLY)
    return [entry[3:] for entry in listed.fields]


def blob_ids(repo: Repository, paths: Sequence[str], *, store: bool = False) -> dict[str, str]:
    """Returns the id that each of the work tree's regular files would get if it were added."""
    command = ("hash-object", *(("-w",) if store else ()), "--stdin-paths")
    ids = repo.run(*command, stdin=as_lines(map(c_quoted, paths))).lines if paths else []
    return dict(zip(paths, ids, strict=True))


class Addition(Value):
    """The content of a regular file that a commit brings in."""

    commit: str
    path: str
    blob: str
    replaces: tuple[str, ...]
    """The blobs that the commit's parents have at that path."""


def added_by_commits(repo: Repository, commits: Iterable[str]) -> list[Addition]:
    """Lists the file contents that the commits bring in. For a merge, those are the ones that no parent has."""
    listed = list(commits)
    parts = [listed[start : start + _COMMITS_FOR_ONE_GIT] for start in range(0, len(listed), _COMMITS_FOR_ONE_GIT)]
    if len(parts) < 2:
        return _list_additions(repo, listed) if listed else []

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [added for found in pool.map(lambda part: _list_additions(repo, part), parts) for added in found]


def _list_additions(repo: Repository, commits: list[str]) -> list[Addition]:
    options = ("--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-abbrev", "--no-renames")
    fields = iter(repo.diff_trees(*options, stdin=as_lines(commits)).fields)
    found, commit = [], ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        *words, _ = field.lstrip(":").split()
        modes, blobs, path = words[: len(words) // 2], words[len(words) // 2 :], next(fields)
        if modes[-1].startswith(REGULAR):
            found.append(Addition(commit=commit, path=path, blob=blobs[-1], replaces=tuple(blobs[:-1])))
    return found


def files_holding(repo: Repository, commits: Sequence[str], line: bytes) -> list[str]:
    """Lists the files of these commits that hold the text, each as COMMIT:PATH.

    The text may be a secret, so it never appears among git's arguments.
    """
    return repo.run("grep", "-z", "-l", "--no-color", "-F", "-f", "-", *commits, "--", stdin=line, ok=(0, 1)).fields


def size_of_commits(repo: Repository, commits: Sequence[str]) -> dict[str, int]:
    """Counts the changed lines of each commit, none of which may be a merge. Renames and binary files count as 0."""
    sizes = dict.fromkeys(commits, 0)
    current = ""
    for line in _numstat(repo, "--stdin", "--root", stdin=as_lines(commits)):
        if line in sizes:
            current = line
        else:
            sizes[current] += _count_lines(line)
    return sizes


def size_between(repo: Repository, old: str, new: str) -> int:
    """Counts the changed lines between two trees or commits."""
    return sum(map(_count_lines, _numstat(repo, old, new, "--")))


def _numstat(repo: Repository, *arguments: str, stdin: bytes = b"") -> list[str]:
    """Runs `diff-tree --numstat` so that content alone says what is binary.

    Git would take `-diff` from whatever is checked out or staged, so a commit's size would depend on where it is
    judged, and a branch could hide its own. Seen from the git directory, with no index, there is no `.gitattributes`.
    """
    settings = ("-c", "core.attributesFile=/dev/null", "-c", "attr.tree=", "-c", "core.fsmonitor=false")
    env = repo.without_index | {"GIT_ATTR_NOSYSTEM": "1"}
    counting = ("diff-tree", "-r", "--numstat", "--find-renames", "--no-textconv")
    return repo.view(repo.git_dir, repo.git_dir).run(*settings, *counting, *arguments, stdin=stdin, env=env).lines


def _count_lines(line: str) -> int:
    return sum(int(count) for count in line.split("\t")[:2] if count.isdigit())
