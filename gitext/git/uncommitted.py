"""Copies what one checkout's index says of some paths to another's, and takes it out of the first."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from gitext.git import diffs, trees
from gitext.git.process import as_fields
from gitext.git.repository import Repository
from gitext.value import Value

# A sparse index holds whole folders in place of the files outside its patterns.
_EACH_FILE = ("-c", "index.sparse=false")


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
    entries: dict[str, IndexEntry] = {}
    for row in repo.run("ls-files", "-z", "-v", "--stage").fields:
        tag, (stage, _, path) = row[0], row[2:].partition("\t")
        stages = (*entries.get(path, UNTRACKED).stages, stage)
        entries[path] = IndexEntry(stages=stages, assumes_unchanged=tag.islower(), skips_worktree=tag in "Ss")
    return entries


def committed_stages(repo: Repository) -> dict[str, tuple[str, ...]]:
    """What `IndexEntry.stages` would be for each of HEAD's paths if nothing were staged."""
    return {path: (f"{entry} 0",) for path, entry in trees.list_tree(repo, "HEAD").items()}


def intended(repo: Repository) -> set[str]:
    """The paths that were given to `git add --intent-to-add`. The index lists them as empty files."""
    return set(repo.run("diff-files", "-z", "--name-only", "--ita-invisible-in-index", "--diff-filter=A").fields)


def set_entries(repo: Repository, entries: Mapping[str, IndexEntry], intents: Collection[str] = ()) -> None:
    """Replaces these entries of the index, and touches no file. The paths in `intents` must exist as files."""
    rows = [f"0 {repo.null_id}\t{path}" for path in entries]
    rows += [f"{stage}\t{path}" for path, entry in entries.items() if path not in intents for stage in entry.stages]
    _feed(repo, rows, "update-index", "-z", "--index-info")
    from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
    _feed(repo, intents, "--literal-pathspecs", "add", "--intent-to-add", "--force", "--sparse", *from_input)
    assumed = (path for path, entry in entries.items() if entry.stages and entry.assumes_unchanged)
    _feed(repo, assumed, "update-index", "--assume-unchanged", "-z", "--stdin")
    skipped = (path for path, entry in entries.items() if entry.stages and entry.skips_worktree)
    _feed(repo, skipped, "update-index", "--skip-worktree", "-z", "--stdin")


def write_missing(repo: Repository, paths: Iterable[str]) -> None:
    """Writes files from the index. Without --force, git fails where it would have to replace something."""
    _feed(repo, paths, "checkout-index", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin")


def as_checked_out(repo: Repository, path: str) -> bytes:
    """HEAD's version of a file as git would write it, after line endings and filters."""
    return repo.run("cat-file", "--filters", f"HEAD:{path}").stdout


def _feed(repo: Repository, fields: Iterable[str], *command: str) -> None:
    if listed := as_fields(fields):
        repo.run(*_EACH_FILE, *command, stdin=listed, sheltered=True)
