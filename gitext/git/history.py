"""Reads commits and reflogs, and finds how commits relate."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Literal, cast

from gitext.git import diffs
from gitext.git.process import GitError, as_lines
from gitext.git.repository import Repository
from gitext.value import Value

ObjectKind = Literal["commit", "tag", "tree", "blob"]

_MOST_DESCENDANTS = 100

_LATEST_TIME = 2**32 - 1

_READ_REFLOG = ("log", "--walk-reflogs", "--no-show-signature", "--encoding=UTF-8", "--format=%H %gs")
_REWROTE = "gitext: replay "


class Commit(Value):
    id: str
    tree: str
    parents: tuple[str, ...]
    message: str

    @property
    def subject(self) -> str:
        return self.message.lstrip("\n").partition("\n")[0].rstrip()

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


def _as_revisions(tips: Iterable[str], hidden: Iterable[str]) -> bytes:
    return as_lines([*tips, *(f"^{tip}" for tip in hidden)])


def commits(repo: Repository, tips: Sequence[str], hidden: Sequence[str] = (), *options: str) -> list[Commit]:
    """Reads the commits that `tips` reach and `hidden` do not, parents first. Pass ids, never a user's text."""
    shape = ("--no-commit-header", "--encoding=UTF-8", "--format=%H %T %P%x00%B%x00")
    found = repo.run(
        "rev-list", "--topo-order", "--reverse", *shape, *options, "--stdin", stdin=_as_revisions(tips, hidden)
    )
    parts = found.stdout.decode(errors="surrogateescape").split("\0")
    result = []
    for header, message in zip(parts[:-1:2], parts[1::2], strict=True):
        commit, tree, *parents = header.split()
        result.append(Commit(id=commit, tree=tree, parents=tuple(parents), message=message))
    return result


def commit_ids(repo: Repository, tips: Sequence[str], hidden: Sequence[str] = (), *options: str) -> list[str]:
    """Lists the ids of the commits that `tips` reach and `hidden` do not, newest first."""
    return repo.run("rev-list", *options, "--stdin", stdin=_as_revisions(tips, hidden)).lines


def is_ancestor(repo: Repository, ancestor: str, descendant: str) -> bool:
    return ancestor == descendant or not repo.run("merge-base", "--is-ancestor", ancestor, descendant, ok=(0, 1)).status


def merge_base(repo: Repository, first: str, second: str) -> str | None:
    return repo.run("merge-base", first, second, ok=(0, 1)).text or None


def changed_paths(repo: Repository, old: str, new: str) -> list[str]:
    """Lists every path that differs between two trees or commits. A rename counts as both of its names."""
    return repo.diff_trees("-r", "-z", "--name-only", "--ignore-submodules=none", old, new).fields


def empty_tree(repo: Repository) -> str:
    return repo.run("mktree").text


class Divergence(Value):
    """How the commits on two sides of a fork relate."""

    commits: frozenset[str]
    """Every commit that only one side has."""
    equal_in_first: tuple[str, ...]
    equal_in_second: tuple[str, ...]
    """Those of them whose patch id the other side has too, oldest first."""


def divergence(repo: Repository, first: str, second: str) -> Divergence:
    """Compares the two sides of a fork by their patch ids."""
    marked = repo.run("rev-list", "--cherry-mark", "--topo-order", f"{first}...{second}", "--").lines
    equal = [line[1:] for line in reversed(marked) if line.startswith("=")]
    # Git marks an equal commit in place of its side.
    second_side = set(commit_ids(repo, [second], [first])) if equal else set()
    return Divergence(
        commits=frozenset(line[1:] for line in marked),
        equal_in_first=tuple(commit for commit in equal if commit not in second_side),
        equal_in_second=tuple(commit for commit in equal if commit in second_side),
    )


def ahead_behind(repo: Repository, commit: str, base: str) -> tuple[int, int]:
    ahead, behind = repo.run("rev-list", "--left-right", "--count", f"{commit}...{base}", "--").text.split()
    return int(ahead), int(behind)


def former_values(repo: Repository, ref: str) -> list[str]:
    """Lists where the ref has pointed, as far as its reflog goes."""
    return repo.run("rev-list", "--walk-reflogs", ref, "--", ok=(0, 128)).lines


def made_on(repo: Repository, ref: str) -> list[str]:
    """Lists the commits that a reflog shows as written on a branch or a HEAD, and not those that it only took in."""
    reasons = (
        r"^(commit|cherry-pick|revert|am)[: ]|^[^:]*\((pick|reword|squash|fixup|continue)\):|^[^:]*: Merge made by"
    )
    matching = ("--extended-regexp", f"--grep-reflog={reasons}|^{_REWROTE}[0-9]+")
    made = []
    for line in repo.run(*_READ_REFLOG, *matching, ref, "--", ok=(0, 128)).lines:
        commit, _, reason = line.partition(" ")
        count = int(reason.removeprefix(_REWROTE).split()[0]) if reason.startswith(_REWROTE) else 1
        for _ in range(count):
            made.append(commit)
            commit = read_object(repo, commit).headers.get("parent", commit) if count > 1 else commit
    return made


def describe_rewrite(count: int, how: str) -> str:
    """Words the reflog's entry for a move to `count` new commits in a row, so that `made_on` lists them all."""
    return f"{_REWROTE}{count} {how}"


class Creation(Value):
    commit: str
    source: str
    """The revision as it was given to `git branch`, or "" if something else made the branch."""


def creation_of(repo: Repository, ref: str) -> Creation | None:
    """Finds where a branch began, unless its reflog no longer says."""
    entries = repo.run(*_READ_REFLOG, ref, "--", ok=(0, 128)).lines
    commit, _, reason = (entries[-1] if entries else "").partition(" ")
    source = reason.partition("branch: Created from ")[2]
    return Creation(commit=commit, source=source) if source or reason.startswith("gitext: add") else None


class LogEntry(Value):
    id: str
    is_merge: bool
    committer: str
    time: str
    subject: str


def log(repo: Repository, ref: str) -> list[LogEntry]:
    """Lists who made each commit of a ref and when, newest first."""
    shape = ("--no-commit-header", "--encoding=UTF-8", "--format=%H%x00%P%x00%ce%x00%cI%x00%s")
    entries = (line.split("\0") for line in repo.run("rev-list", "--date-order", *shape, ref, "--").lines)
    return [
        LogEntry(id=commit, is_merge=" " in parents, committer=committer, time=time, subject=subject)
        for commit, parents, committer, time, subject in entries
    ]


def tips_containing(repo: Repository, remote: str, commit: str) -> list[str]:
    """Lists the tips of the remote's branches that contain the commit, as last fetched."""
    listed = repo.run("for-each-ref", "--format=%(objectname)", f"--contains={commit}", f"refs/remotes/{remote}/")
    return list(dict.fromkeys(listed.lines))


def descendants_up_to(repo: Repository, commit: str, tips: list[str]) -> list[str]:
    """Lists the newest descendants of the commit that the tips reach."""
    options = ("--ancestry-path", "--topo-order", f"--max-count={_MOST_DESCENDANTS}")
    return commit_ids(repo, tips, [commit], *options) if set(tips) - {commit} else []


class Tip(Value):
    id: str
    kind: ObjectKind


class Difference(Value):
    """The blobs, by path, that each side has and the other has not at that path."""

    first: dict[str, str]
    second: dict[str, str]


def tips(repo: Repository, *prefixes: str) -> dict[str, Tip]:
    """Lists each ref under the prefixes, with the id and the type of what it points at."""
    lines = repo.run("for-each-ref", "--format=%(refname) %(objectname) %(objecttype)", *prefixes).lines
    rows = (line.rsplit(" ", 2) for line in lines)
    return {ref: Tip(id=object_id, kind=cast("ObjectKind", kind)) for ref, object_id, kind in rows}


def difference(repo: Repository, first: str, second: str) -> Difference:
    """Compares the blobs of two trees. Git skips equal subtrees, so the cost follows the difference."""
    found = Difference(first={}, second={})
    for change in diffs.between(repo, first, second):
        for side, entry in ((found.first, change.old), (found.second, change.new)):
            if entry.mode not in (diffs.ABSENT, diffs.GITLINK):
                side[change.path] = entry.id
    return found


def stable_merge_base(repo: Repository, first: str, second: str) -> str | None:
    """Finds a merge base. Where there are several, every clone gets the same one."""
    return min(repo.run("merge-base", "--all", first, second, ok=(0, 1)).lines, default=None)


class Identity(Value):
    """The author or the committer of a commit. `date` is in git's raw form, such as "1700000000 +0100"."""

    name: str
    email: str
    date: str


class RawObject(Value):
    """A commit or an annotated tag as it is stored, with no change of encoding."""

    headers: dict[str, str]
    message: bytes

    def identity(self, role: Literal["author", "committer"]) -> Identity:
        name, _, rest = self.headers.get(role, "").partition("<")
        email, _, date = rest.rpartition(">")
        return Identity(name=name.strip(), email=email, date=date.strip())


def parse_object(content: bytes) -> RawObject:
    """Splits a commit or a tag into its headers and its message. A repeated header keeps its first value."""
    head, _, message = content.partition(b"\n\n")
    rows = (line.partition(" ") for line in reversed(os.fsdecode(head).split("\n")))
    return RawObject(headers={name: value for name, _, value in rows}, message=message)


def read_object(repo: Repository, name: str) -> RawObject:
    """Reads a commit or a tag. One that is missing has no headers and no message."""
    found = repo.find(name, content=True)
    return parse_object(found.content if found else b"")


def commit_time(repo: Repository, commit: str) -> int:
    """Returns when a commit was made, in seconds since 1970, or 0 if its date is malformed."""
    words = parse_object(object_content(repo, commit)).identity("committer").date.split()
    seconds = words[-2][:11] if len(words) > 1 else ""
    return min(int(seconds), _LATEST_TIME) if seconds.isdecimal() else 0


def object_content(repo: Repository, object_id: str) -> bytes:
    """Reads an object, and raises GitError if it is missing: taken for empty, it would be merged away."""
    found = repo.find(object_id, content=True)
    if found is None:
        raise GitError("cat-file", f"the object {object_id} is missing from this repository")
    return found.content


def commits_touching(repo: Repository, path: str, tips: Sequence[str], hidden: Sequence[str] = ()) -> list[str]:
    """Lists the commits that change a path on any line of history, of those that `tips` reach and `hidden` do not."""
    return repo.run("rev-list", "--full-history", "--stdin", "--", path, stdin=_as_revisions(tips, hidden)).lines


def mainline_commits_touching(repo: Repository, path: str, tip: str, hidden: str | None = None) -> list[str]:
    """Lists the commits on the first-parent line of `tip` that change a path, newest first."""
    return repo.run("rev-list", "--first-parent", tip, *([f"^{hidden}"] if hidden else []), "--", path).lines
