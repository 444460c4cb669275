"""Names the change that a commit makes, whatever its message and its place in history."""

from __future__ import annotations

import re
from collections import Counter

from gitext.git import authoring, changes, history, merging
from gitext.git.history import Commit
from gitext.git.repository import Repository
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

# Every setting and attribute that shapes a diff is pinned, so that all clones get the same text.
_DIFF = (
    *("-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false"),
    *("diff-tree", "--stdin", "-r", "--patch", "--text", "--unified=3", "--no-renames", "--ignore-submodules=none"),
    *("--diff-algorithm=myers", "--no-indent-heuristic"),
)
_HEADING = re.compile(rb"^[0-9a-f]{40,64} [0-9a-f]{40,64}\n", re.MULTILINE)
_POSITION = re.compile(rb"^(index|@@) .*\n", re.MULTILINE)
_BATCH = 200


def change_ids(repo: Repository, commits: Sequence[Commit]) -> dict[str, str]:
    """The id of each commit's change. A commit that changes nothing is left out.

    `git patch-id` would not do: it overlooks changes of white space, or with --verbatim all that follows a NUL.
    """
    found = {}
    for start in range(0, len(commits), _BATCH):
        batch = commits[start : start + _BATCH]
        pairs = "".join(f"{_starting_tree(repo, commit)} {commit.tree}\n" for commit in batch)
        diffs = _HEADING.split(repo.run(*_DIFF, stdin=pairs.encode(), env={"GIT_DIFF_OPTS": ""}).stdout)[1:]
        for commit, diff in zip(batch, diffs, strict=True):
            if diff:
                found[commit.id] = authoring.blob_id(repo, _POSITION.sub(rb"\1\n", diff))
    return found


class _Hunk(Value):
    removed: Counter[bytes]
    added: Counter[bytes]

    def undoes(self, earlier: _Hunk) -> bool:
        """Whether it takes out the lines that the earlier hunk added, and puts back those that it removed."""
        if not (earlier.added <= self.removed and earlier.removed <= self.added):
            return False
        # With nothing to put back, new lines that are replaced were edited, and only those that go were reverted.
        return bool(earlier.removed) or self.added.total() <= self.removed.total() - earlier.added.total()


def is_undone_by(repo: Repository, commit: str, later: Sequence[str], *, ignored: Collection[str]) -> bool:
    """Whether one of the later commits reverts a hunk of the commit, outside the `ignored` paths."""
    own = {change.path: change for change in changes.in_commits(repo, [commit]) if change.path not in ignored}
    edits = [change for change in changes.in_commits(repo, later) if change.path in own] if later else []
    hunks = {path: _hunks(repo, own[path]) for path in {edit.path for edit in edits}}
    return any(
        edit.new == own[edit.path].old
        or any(hunk.undoes(earlier) for hunk in _hunks(repo, edit) for earlier in hunks[edit.path])
        for edit in edits
    )


def _hunks(repo: Repository, change: changes.Change) -> list[_Hunk]:
    if changes.GITLINK in (change.old.mode, change.new.mode):
        return []
    old, new = (
        repo.run("hash-object", "-w", "--stdin").text if side.mode == changes.ABSENT else side.id
        for side in (change.old, change.new)
    )
    options = ("--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--inter-hunk-context=0")
    diff = repo.run("diff", *options, "--diff-algorithm=myers", old, new, "--", env={"GIT_DIFF_OPTS": ""}).stdout
    hunks = (hunk.split(b"\n")[1:] for hunk in diff.split(b"\n@@ ")[1:])
    return [_Hunk(removed=_marked(lines, b"-"), added=_marked(lines, b"+")) for lines in hunks]


def _marked(lines: list[bytes], mark: bytes) -> Counter[bytes]:
    return Counter(line[1:] for line in lines if line.startswith(mark))


def author_of(repo: Repository, commit: str) -> str:
    """The author's email address."""
    found = repo.find(commit, content=True)
    address = re.search(rb"^author [^<\n]*<(.*?)>", found.content if found else b"", re.MULTILINE)
    return address[1].decode(errors="replace") if address else ""


def _starting_tree(repo: Repository, commit: Commit) -> str:
    """A merge's own change is what it adds to the result of merging automatically."""
    if len(commit.parents) == 2:
        return merging.merge(repo, *commit.parents).tree
    return repo.tree_of(commit.parents[0]) if commit.parents else history.empty_tree(repo)
