"""Names the change that a commit makes, whatever its message and its place in history.

Finds the commits whose change the other side of a fork has made too, and has not taken back.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence

from gitext.git import cherry_pick, diffs, fast_import, history
from gitext.git.cherry_pick import Merge, merge_commits, throwaway_commit
from gitext.git.diffs import in_commits
from gitext.git.history import Commit, Divergence
from gitext.git.repository import Repository
from gitext.value import Value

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
                found[commit.id] = fast_import.blob_id(repo, _POSITION.sub(rb"\1\n", diff))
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
    own = {change.path: change for change in diffs.in_commits(repo, [commit]) if change.path not in ignored}
    edits = [change for change in diffs.in_commits(repo, later) if change.path in own] if later else []
    hunks = {path: _hunks(repo, own[path]) for path in {edit.path for edit in edits}}
    return any(
        edit.new == own[edit.path].old
        or any(hunk.undoes(earlier) for hunk in _hunks(repo, edit) for earlier in hunks[edit.path])
        for edit in edits
    )


def _hunks(repo: Repository, change: diffs.Change) -> list[_Hunk]:
    if diffs.GITLINK in (change.old.mode, change.new.mode):
        return []
    old, new = (
        repo.run("hash-object", "-w", "--stdin").text if side.mode == diffs.ABSENT else side.id
        for side in (change.old, change.new)
    )
    options = ("--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--inter-hunk-context=0")
    diff = repo.run("diff", *options, "--diff-algorithm=myers", old, new, "--", env={"GIT_DIFF_OPTS": ""}).stdout
    hunks = (hunk.split(b"\n")[1:] for hunk in diff.split(b"\n@@ ")[1:])
    return [_Hunk(removed=_marked(lines, b"-"), added=_marked(lines, b"+")) for lines in hunks]


def _marked(lines: list[bytes], mark: bytes) -> Counter[bytes]:
    return Counter(line[1:] for line in lines if line.startswith(mark))


def author_of(repo: Repository, commit: str) -> str:
    """Returns the email address of a commit's author."""
    return os.fsencode(history.read_object(repo, commit).identity("author").email).decode(errors="replace")


def _starting_tree(repo: Repository, commit: Commit) -> str:
    """A merge's own change is what it adds to the result of merging automatically."""
    if len(commit.parents) == 2:
        return cherry_pick.merge_commits(repo, *commit.parents).tree
    return repo.tree_of(commit.parents[0]) if commit.parents else history.empty_tree(repo)


def already_applied(repo: Repository, fork: Divergence, ours: Collection[str], there: str) -> set[str]:
    """Those of `ours`, which are on the fork's second side, that have a twin in force at `there`, its first side.

    A twin stays in force when its lines are edited further or its files are moved, and ends when any part of it
    is reverted. The later commits that touch the files of a reverted one must follow it again, so their twins do not
    count either.
    """
    twin_of = pair_equivalents(repo, fork, ours)
    paths = {commit: {change.path for change in in_commits(repo, [commit.id])} for commit in twin_of}
    found: set[str] = set()
    reverted_paths: set[str] = set()
    for commit in twin_of:
        last = next((other for other in reversed(twin_of) if paths[other] & paths[commit]), commit)
        if paths[commit] & reverted_paths or _is_reverted(repo, commit, twin_of, twin_of[last], there):
            reverted_paths |= paths[commit]
        else:
            found.add(commit.id)
    return found


def pair_equivalents(repo: Repository, fork: Divergence, ours: Collection[str]) -> dict[Commit, Commit]:
    """Each commit with its twin, oldest first.

    An equal patch id is only a lead, as it ignores white space and where in a file a change is. A twin counts once, or
    a change that was made, reverted and made again would leave only its revert.
    """
    leads = set(fork.equal_in_second).intersection(ours)
    if not leads:
        return {}
    commits = history.commits(repo, [*fork.equal_in_first, *leads], [], "--no-walk=unsorted")
    by_id = {commit.id: commit for commit in commits}
    theirs = [by_id[commit] for commit in fork.equal_in_first]
    twin_of = {}
    for commit in (by_id[commit] for commit in fork.equal_in_second if commit in leads):
        likeliest = sorted(theirs, key=lambda other: other.message != commit.message)
        if twin := next((other for other in likeliest if _holds(repo, other.tree, commit)), None):
            theirs.remove(twin)
            twin_of[commit] = twin
    return twin_of


def _is_reverted(
    repo: Repository, commit: Commit, twin_of: dict[Commit, Commit], last_twin: Commit, there: str
) -> bool:
    """`last_twin` is the twin of the branch's last commit in the same files, which may itself have undone this one."""
    twin, tree = twin_of[commit], repo.tree_of(there)
    if tree == twin.tree:
        return False
    picked = _picked(repo, tree, commit)
    if not picked.conflicts and picked.tree == tree:
        return False
    # A file that was added and has since been moved is missing from its first place, and yet is still there.
    moved = _moved_files(repo, twin.tree, tree)
    lacking = _lacking(repo, tree, picked) - moved
    if lacking and lacking - _lacking(repo, last_twin.tree, _picked(repo, last_twin.tree, commit)):
        return True

    # The lines were edited since, so only the history can tell a revert from further work.
    twins = {other.id for other in twin_of.values()}
    since = [other for other in history.commit_ids(repo, [there], [twin.id], "--no-merges") if other not in twins]
    return is_undone_by(repo, twin.id, since, ignored=moved)


def _moved_files(repo: Repository, old: str, new: str) -> set[str]:
    """Their former paths. Git gives each rename as three fields: a score, and the two paths."""
    renames = repo.run("diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status", old, new)
    return set(renames.fields[1::3])


def _holds(repo: Repository, tree: str, commit: Commit) -> bool:
    if tree == commit.tree:
        return True
    picked = _picked(repo, tree, commit)
    return not picked.conflicts and picked.tree == tree


def _picked(repo: Repository, tree: str, commit: Commit) -> Merge:
    return merge_commits(repo, throwaway_commit(repo, tree, *commit.parents[:1]), commit.id, drivers=False)


def _lacking(repo: Repository, tree: str, picked: Merge) -> set[str]:
    """The files that the pick changed without a conflict, and in which the tree therefore lacks the change."""
    return set(history.changed_paths(repo, tree, picked.tree)).difference(picked.conflicts)
