"""Reads and edits a checkout's index, and holds it while the checkout's files move to another commit."""

from __future__ import annotations

import itertools
import os
import time
from collections.abc import Collection, Iterable, Mapping

from gitext import files
from gitext.errors import EnvironmentFailure
from gitext.git import diffs
from gitext.git.diffs import TreeEntry
from gitext.git.process import as_fields
from gitext.git.repository import ANY_STATUS, READ_TREE, Repository
from gitext.value import Value

# A sparse index holds whole folders in place of the files outside its patterns.
_NOT_SPARSE = ("-c", "index.sparse=false")

_LOCK_MARK = b"gitext is updating this checkout. If it was killed, run: git ext doctor --fix\n"
_PATIENCE_SECONDS = 5


def list_paths(repo: Repository, index_file: str | None) -> list[str]:
    """Lists what an index, by default the worktree's own, changes against HEAD, which may be unborn."""
    env = {"GIT_INDEX_FILE": index_file} if index_file else None
    shape = ("--name-only", "--no-renames", "--no-relative", "--ignore-submodules=none", "-z")
    return repo.run("diff", "--cached", *shape, env=env).fields


def write_tree(repo: Repository, index: str) -> str:
    """Stores the tree of an index file, and leaves that file alone."""
    # `write-tree` locks and rewrites the index that it reads, which belongs to the commit in progress.
    copy = os.path.join(repo.git_dir, f"gitext-staged-{os.urandom(6).hex()}")
    try:
        copy_index(index, copy)
        return repo.run("write-tree", "--missing-ok", env={"GIT_INDEX_FILE": copy}).text
    finally:
        files.remove(copy)


def copy_index(index: str, copy: str) -> None:
    """Copies an index, if there is one, with its time, which git needs to notice an edit within the same second."""
    if os.path.exists(index):
        files.copy_with_time(index, copy)


def list_indexes_of_commit(repo: Repository, index: str) -> list[str]:
    """Lists the index that a hook was given and, for `commit PATH`, the one that will be the worktree's afterwards."""
    # Git commits a throwaway index then, and keeps the real one's next state in its lock file.
    following = os.path.join(repo.git_dir, "index.lock")
    is_partial = os.path.basename(index).startswith("next-index-") and os.path.exists(following)
    return [index, following] if is_partial else [index]


def swap_content(repo: Repository, index: str, old: str, new: str) -> None:
    """Stages in an index file what differs between two trees, and touches no file.

    Under the index's lock, git refuses if any of those entries is neither the old nor the new one.
    """
    env = {"GIT_INDEX_FILE": index}
    repo.run(*READ_TREE, "-m", "-i", "--no-recurse-submodules", old, new, env=env)
    # The new entries have no times, so plumbing would take their files for edited.
    repo.run("update-index", "-q", "--ignore-submodules", "--refresh", env=env, ok=ANY_STATUS)


class IndexEntry(Value):
    stages: tuple[str, ...] = ()
    """Each is "MODE ID STAGE". A conflict has several, and a path that is not in the index has none."""
    assumes_unchanged: bool = False
    skips_worktree: bool = False

    @property
    def is_submodule(self) -> bool:
        return any(stage.startswith(diffs.GITLINK) for stage in self.stages)


UNTRACKED = IndexEntry()


def index_entries(repo: Repository) -> dict[str, IndexEntry]:
    """Reads the whole index, by path."""
    entries: dict[str, IndexEntry] = {}
    for row in repo.run("ls-files", "-z", "-v", "--stage").fields:
        tag, (stage, _, path) = row[0], row[2:].partition("\t")
        stages = (*entries.get(path, UNTRACKED).stages, stage)
        entries[path] = IndexEntry(stages=stages, assumes_unchanged=tag.islower(), skips_worktree=tag in "Ss")
    return entries


def committed_stages(repo: Repository) -> dict[str, tuple[str, ...]]:
    """Returns what `IndexEntry.stages` would be for each of HEAD's paths if nothing were staged."""
    from gitext.git import trees

    return {path: (f"{entry} 0",) for path, entry in trees.list_tree(repo, "HEAD").items()}


def intent_to_add_paths(repo: Repository) -> set[str]:
    """Lists the paths that were given to `git add --intent-to-add`. The index holds them as empty files."""
    return set(repo.run("diff-files", "-z", "--name-only", "--ita-invisible-in-index", "--diff-filter=A").fields)


def set_entries(repo: Repository, entries: Mapping[str, IndexEntry], intents: Collection[str] = ()) -> None:
    """Replaces these entries of the index, and touches no file. The paths in `intents` must exist as files."""
    rows = [f"0 {repo.null_id}\t{path}" for path in entries]
    rows += [f"{stage}\t{path}" for path, entry in entries.items() if path not in intents for stage in entry.stages]
    _run_with_fields(repo, rows, "update-index", "-z", "--index-info")
    from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
    _run_with_fields(repo, intents, "--literal-pathspecs", "add", "--intent-to-add", "--force", "--sparse", *from_input)
    assumed = (path for path, entry in entries.items() if entry.stages and entry.assumes_unchanged)
    _run_with_fields(repo, assumed, "update-index", "--assume-unchanged", "-z", "--stdin")
    skipped = (path for path, entry in entries.items() if entry.stages and entry.skips_worktree)
    _run_with_fields(repo, skipped, "update-index", "--skip-worktree", "-z", "--stdin")


def write_missing(repo: Repository, paths: Iterable[str]) -> None:
    """Writes files from the index. Without --force, git fails where it would have to replace something."""
    _run_with_fields(repo, paths, "checkout-index", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin")


def read_as_checked_out(repo: Repository, path: str) -> bytes:
    """Reads HEAD's version of a file as git would write it, after line endings and filters."""
    return repo.run("cat-file", "--filters", f"HEAD:{path}").stdout


def _run_with_fields(repo: Repository, fields: Iterable[str], *command: str) -> None:
    if listed := as_fields(fields):
        repo.run(*_NOT_SPARSE, *command, stdin=listed, sheltered=True)


class HeldIndex:
    """Moves a checkout's files between commits in a way that survives a crash. Meanwhile no other git can stage there.

    Git's own `index.lock` does not say who took it. Ours does, so a later run can tell a dead landing's lock from a
    living `git commit`'s. Git works on a private copy of the index, which replaces the real one when the files are
    done.
    """

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._index = os.path.join(repo.git_dir, "index")
        self._lock = f"{self._index}.lock"
        self._copy = os.path.join(repo.git_dir, "gitext-index")
        self._env = {"GIT_INDEX_FILE": self._copy}

    @property
    def is_ours(self) -> bool:
        return files.read_bytes(self._lock) == _LOCK_MARK

    def __enter__(self) -> HeldIndex:
        """Takes the lock, or takes it over from a dead landing. Call it only under the landing lock."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._try_to_lock():
            if time.monotonic() > deadline:
                raise EnvironmentFailure(
                    "CHECKOUT_BUSY",
                    f"Another git command holds the index of {self.repo.root}.",
                    remediation=f"Run this again when it is done. If none is running, delete {self._lock}",
                    retryable=True,
                )
            time.sleep(0.05)
        files.remove(self._copy)
        return self

    def __exit__(self, *_exception: object) -> None:
        files.remove(self._copy)
        files.remove(self._lock)

    def _try_to_lock(self) -> bool:
        try:
            files.create(self._lock, _LOCK_MARK)
        except FileExistsError:
            return self.is_ours
        return True

    def begin(self, entries: Mapping[str, TreeEntry] | None = None) -> None:
        """Makes a private copy of the real index, and sets `entries` in it."""
        files.remove(f"{self._copy}.lock")
        files.remove(self._copy)
        copy_index(self._index, self._copy)
        if entries:
            # Removals go first, to make room for a file that replaces a folder.
            ordered = sorted(entries.items(), key=lambda item: item[1].mode)
            lines = as_fields(f"{entry.mode} {entry.id}\t{path}" for path, entry in ordered)
            self.repo.run("update-index", "-z", "--index-info", stdin=lines, env=self._env)

    def rehearse(self, old: str, new: str) -> None:
        """Raises GitError where `switch` would refuse, and changes no file."""
        if self._read_tree("--dry-run", old, new, ok=(0, 128)):
            # A file that was only touched looks edited until the index is refreshed.
            self.repo.run("update-index", "-q", "--refresh", env=self._env, ok=(0, 1))
            self._read_tree("--dry-run", old, new)

    def switch(self, *trees: str) -> None:
        """Moves the files from the first tree through each of the others, and then puts the private index in place."""
        for old, new in itertools.pairwise(trees):
            self._read_tree(old, new)
        os.replace(self._copy, self._index)

    def _read_tree(self, *arguments: str, ok: tuple[int, ...] = (0,)) -> int:
        return self.repo.run(*READ_TREE, "-m", "-u", "--no-recurse-submodules", *arguments, env=self._env, ok=ok).status
