"""Recognises commits that make the same change, and finds out whether that change was later reverted.

Two commits that make the same change, whatever their messages and places in history, are called twins here.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from gitext.git import cherry_pick, diffs, fast_import, history
from gitext.git.cherry_pick import Merge
from gitext.git.diffs import in_commits
from gitext.git.history import Commit, Divergence
from gitext.git.repository import Repository
from gitext.value import Value

# Every setting and attribute that shapes a diff is pinned, so that all clones get the same text.
_DIFF = (
    *("-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false"),
    *("diff-tree", "--stdin", "-r", "--patch", "--text", "--no-renames", "--ignore-submodules=none"),
    *("--diff-algorithm=myers", "--no-indent-heuristic"),
)
_HEADING = re.compile(rb"^[0-9a-f]{40,64} [0-9a-f]{40,64}\n", re.MULTILINE)
_POSITION = re.compile(rb"^(index|@@) .*\n", re.MULTILINE)
_BATCH = 200
_CONTEXT = 3


def change_ids(repo: Repository, commits: Sequence[Commit]) -> dict[str, str]:
    """Returns an id for each commit's change. A commit that changes nothing is left out.

    `git patch-id` would not do: it overlooks changes of white space, or with --verbatim all that follows a NUL.
    """
    return {commit: fast_import.blob_id(repo, diff) for commit, diff in _generate_diffs(repo, commits, _CONTEXT)}


def read_diffs(repo: Repository, commits: Sequence[Commit], context: int = _CONTEXT) -> dict[str, bytes]:
    """Returns the text that each change's id is the digest of: its diff, without line numbers and blob ids."""
    return dict(_generate_diffs(repo, commits, context))


def _generate_diffs(repo: Repository, commits: Sequence[Commit], context: int) -> Iterator[tuple[str, bytes]]:
    for start in range(0, len(commits), _BATCH):
        batch = commits[start : start + _BATCH]
        pairs = "".join(f"{_starting_tree(repo, commit)} {commit.tree}\n" for commit in batch)
        printed = repo.run(*_DIFF, f"--unified={context}", stdin=pairs.encode(), env={"GIT_DIFF_OPTS": ""}).stdout
        diffs = _HEADING.split(printed)[1:]
        for commit, diff in zip(batch, diffs, strict=True):
            if diff:
                yield commit.id, _POSITION.sub(rb"\1\n", diff)


class _Hunk(Value):
    removed: Counter[bytes]
    added: Counter[bytes]

    def undoes(self, earlier: _Hunk) -> bool:
        """Says whether this hunk removes the lines that the earlier one added, and restores those that it removed."""
        if not (earlier.added <= self.removed and earlier.removed <= self.added):
            return False
        # With nothing to put back, new lines that are replaced were edited, and only those that go were reverted.
        return bool(earlier.removed) or self.added.total() <= self.removed.total() - earlier.added.total()


def is_undone_by(repo: Repository, commit: str, later: Sequence[str], *, ignored: Collection[str]) -> bool:
    """Says whether one of the later commits reverts a hunk of the commit, outside the `ignored` paths."""
    own = {change.path: change for change in diffs.in_commits(repo, [commit]) if change.path not in ignored}
    edits = [change for change in diffs.in_commits(repo, later) if change.path in own] if later else []
    hunks = {path: _read_hunks(repo, own[path]) for path in {edit.path for edit in edits}}
    return any(
        edit.new == own[edit.path].old
        or any(hunk.undoes(earlier) for hunk in _read_hunks(repo, edit) for earlier in hunks[edit.path])
        for edit in edits
    )


def _read_hunks(repo: Repository, change: diffs.Change) -> list[_Hunk]:
    if diffs.GITLINK in (change.old.mode, change.new.mode):
        return []
    old, new = (
        repo.run("hash-object", "-w", "--stdin").text if side.mode == diffs.ABSENT else side.id
        for side in (change.old, change.new)
    )
    options = ("--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--inter-hunk-context=0")
    diff = repo.run("diff", *options, "--diff-algorithm=myers", old, new, "--", env={"GIT_DIFF_OPTS": ""}).stdout
    hunks = (hunk.split(b"\n")[1:] for hunk in diff.split(b"\n@@ ")[1:])
    return [_Hunk(removed=_count_lines(lines, b"-"), added=_count_lines(lines, b"+")) for lines in hunks]


def _count_lines(lines: list[bytes], mark: bytes) -> Counter[bytes]:
    return Counter(line[1:] for line in lines if line.startswith(mark))


def author_of(repo: Repository, commit: str) -> str:
    """Returns the email address of a commit's author."""
    return os.fsencode(history.read_object(repo, commit).identity("author").email).decode(errors="replace")


def _starting_tree(repo: Repository, commit: Commit) -> str:
    """Returns the tree that a commit's own change starts from. For a merge, that is git's automatic result."""
    if len(commit.parents) == 2:
        return cherry_pick.merge_commits(repo, *commit.parents).tree
    return repo.tree_of(commit.parents[0]) if commit.parents else history.empty_tree(repo)


def already_applied(repo: Repository, fork: Divergence, ours: Collection[str], there: str) -> set[str]:
    """Picks those of `ours` whose change the other side of the fork has made too, and has not reverted.

    `ours` are commits on the fork's second side, and `there` is the tip of its first side.

    A twin stays in force when its lines are edited further or its files are moved, and ends when any part of it is
    reverted. The later commits that touch the files of a reverted one must follow it again, so their twins do not count
    either.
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
    """Pairs each of `ours` with its twin on the fork's first side, oldest first.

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
        if twin := next((other for other in likeliest if _contains_change(repo, other.tree, commit)), None):
            theirs.remove(twin)
            twin_of[commit] = twin
    return twin_of


def _is_reverted(
    repo: Repository, commit: Commit, twin_of: dict[Commit, Commit], last_twin: Commit, there: str
) -> bool:
    """Says whether the commit's twin has been reverted by the time of `there`.

    `last_twin` is the twin of the branch's last commit in the same files, which may itself have undone this one.
    """
    twin, tree = twin_of[commit], repo.tree_of(there)
    if tree == twin.tree:
        return False
    picked = cherry_pick.pick(repo, tree, commit, drivers=False)
    if not picked.conflicts and picked.tree == tree:
        return False
    # A file that was added and has since been moved is missing from its first place, and yet is still there.
    moved = _list_moved_files(repo, twin.tree, tree)
    lacking = _list_lacking_files(repo, tree, picked) - moved
    if lacking and lacking - _list_lacking_files(
        repo, last_twin.tree, cherry_pick.pick(repo, last_twin.tree, commit, drivers=False)
    ):
        return True

    # The lines were edited since, so only the history can tell a revert from further work.
    twins = {other.id for other in twin_of.values()}
    since = [other for other in history.commit_ids(repo, [there], [twin.id], "--no-merges") if other not in twins]
    return is_undone_by(repo, twin.id, since, ignored=moved)


def _list_moved_files(repo: Repository, old: str, new: str) -> set[str]:
    """Lists the former paths of renamed files. Git gives each rename as three fields: a score, and the two paths."""
    renames = repo.run("diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status", old, new)
    return set(renames.fields[1::3])


def _contains_change(repo: Repository, tree: str, commit: Commit) -> bool:
    """Says whether picking the commit onto the tree would change nothing."""
    if tree == commit.tree:
        return True
    picked = cherry_pick.pick(repo, tree, commit, drivers=False)
    return not picked.conflicts and picked.tree == tree


def _list_lacking_files(repo: Repository, tree: str, picked: Merge) -> set[str]:
    """Lists the files that the pick changed without a conflict, in which the tree therefore lacks the change."""
    return set(history.changed_paths(repo, tree, picked.tree)).difference(picked.conflicts)
