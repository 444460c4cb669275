"""Merges and cherry-picks in memory with git's own machinery, and writes commits that keep their author."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence

from gitext.git import history
from gitext.git.diffs import TreeEntry
from gitext.git.history import Commit
from gitext.git.process import GitError
from gitext.git.repository import Repository
from gitext.value import Value

_NOBODY = {f"GIT_{role}_{part}": "gitext" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
# `merge-tree --merge-base` came with the first of these versions, but took only commits until the second.
_MERGE_BASE_FOR_COMMITS = (2, 40)
_MERGE_BASE_FOR_TREES = (2, 45)
_ABOUT_LINES = "CONFLICT (contents)"


class ContentConflict(Value):
    """A regular text file whose lines both sides changed, with its three blobs. Git has followed any rename."""

    path: str
    mode: str
    base: str | None
    """It is None where both sides added the file."""
    ours: str
    theirs: str


class Merge(Value):
    """The result of a merge: its tree, and the paths that conflict."""

    tree: str
    conflicts: tuple[str, ...]
    contents: tuple[ContentConflict, ...] = ()
    """Those of the conflicts that are about lines and nothing else."""


def merge_commits(repo: Repository, ours: str, theirs: str, *, drivers: bool = True) -> Merge:
    """Merges two commits, and touches no work tree.

    Without `drivers`, a file that the user's own merge driver would settle is a conflict.
    """
    return _merge_tree(repo, ours, theirs, drivers=drivers)


def _merge_tree(repo: Repository, *arguments: str, drivers: bool) -> Merge:
    disabled = [] if drivers else [key for key in repo.settings if key.startswith("merge.") and key.endswith(".driver")]
    settings = [word for key in disabled for word in ("-c", f"{key}=false")]
    options = ("--write-tree", "--allow-unrelated-histories", "-z")
    merged = repo.run(*settings, "merge-tree", *options, *arguments, ok=(0, 1))
    if not merged.fields:
        raise GitError("merge-tree", merged.stderr)
    fields = iter(merged.fields)
    tree = next(fields)
    stages: dict[str, dict[str, TreeEntry]] = {}
    for row in itertools.takewhile(bool, fields):
        facts, _, path = row.partition("\t")
        mode, blob, stage = facts.split()
        stages.setdefault(path, {})[stage] = TreeEntry(mode=mode, id=blob)
    troubles = [
        paths for kind, paths in _parse_messages(fields) if kind.startswith("CONFLICT") and kind != _ABOUT_LINES
    ]
    tangled = {path for paths in troubles for path in paths}
    contents = (_as_content_conflict(path, entries) for path, entries in stages.items() if path not in tangled)
    # A directory split by a rename is a conflict that belongs to no file.
    has_nameless = merged.status and (not stages or any(stages.keys().isdisjoint(paths) for paths in troubles))
    conflicts = (*stages, "(a renamed directory)") if has_nameless else tuple(stages)
    return Merge(tree=tree, conflicts=conflicts, contents=tuple(filter(None, contents)))


def _parse_messages(fields: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
    """Yields the kind and the paths of each message. Git gives a count, that many paths, a stable kind and a text."""
    for count in itertools.takewhile(str.isdecimal, fields):
        *paths, kind, _text = itertools.islice(fields, int(count) + 2)
        yield kind, paths


def _as_content_conflict(path: str, stages: dict[str, TreeEntry]) -> ContentConflict | None:
    base, ours, theirs = (stages.get(stage) for stage in "123")
    if not (ours and theirs and all(entry.is_regular_file for entry in stages.values())):
        return None
    if base is None and ours.mode != theirs.mode:
        return None
    mode = theirs.mode if base and base.mode == ours.mode else ours.mode
    return ContentConflict(path=path, mode=mode, base=base.id if base else None, ours=ours.id, theirs=theirs.id)


class Committer(Value):
    """Who rewrites commits, and whether and how they sign. Empty parts are taken from the original commit."""

    name: str
    email: str
    signs: bool
    key: str

    @classmethod
    def configured(cls, repo: Repository) -> Committer:
        """Reads the committer from the environment and from git's config."""

        def part(name: str) -> str:
            given = os.environ.get(f"GIT_COMMITTER_{name.upper()}")
            return given or repo.setting(f"committer.{name}") or repo.setting(f"user.{name}")

        signs = repo.is_enabled("commit.gpgsign")
        return cls(name=part("name"), email=part("email"), signs=signs, key=repo.setting("user.signingkey"))


def throwaway_commit(repo: Repository, tree: str, *parents: str) -> str:
    """Writes a commit whose only use is to hand git a tree with an ancestry."""
    options = _parent_options(parents)
    # Git walks the newest commits first, so it would read all history before a commit that is older than its parents.
    date = f"@{max((_usable_commit_time(repo, parent) for parent in parents), default=0) + 1} +0000"
    people = _NOBODY | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    return repo.run("commit-tree", "--no-gpg-sign", *options, "-m", "gitext", tree, env=people).text


def join_merge_bases(repo: Repository, tip: str, others: Sequence[str]) -> str | None:
    """Returns a commit with all that `tip` has taken in of the others. Against it, `tip` shows only its own work."""
    bases = repo.run("merge-base", "--all", tip, *others, ok=(0, 1)).lines
    joined = next(iter(bases), None)
    for base in bases[1:]:
        assert joined
        joined = throwaway_commit(repo, merge_commits(repo, joined, base).tree, joined, base)
    return joined


def _parent_options(parents: Sequence[str]) -> list[str]:
    return [word for parent in parents for word in ("-p", parent)]


def _usable_commit_time(repo: Repository, commit: str) -> int:
    """Returns when a commit was made, or 0 for one of the dates from old importers that git would not take again."""
    seconds = history.read_object(repo, commit).identity("committer").date.partition(" ")[0]
    return int(seconds) if seconds.isdecimal() and len(seconds) <= 10 else 0


def pick(repo: Repository, onto: str, commit: Commit, *, drivers: bool = True) -> Merge:
    """Returns the tree that cherry-picking the commit would give, with any conflicts.

    `onto` is the id of a tree or of a commit. On some versions of git a commit saves a process.
    """
    onto_tree = repo.tree_of(onto)
    if commit.parents and repo.tree_of(commit.parents[0]) == onto_tree:
        return Merge(tree=commit.tree, conflicts=())
    if commit.parents and repo.version >= (_MERGE_BASE_FOR_TREES if onto == onto_tree else _MERGE_BASE_FOR_COMMITS):
        return _merge_tree(repo, f"--merge-base={commit.parents[0]}", onto, commit.id, drivers=drivers)
    # A commit on the picked one's parent makes that parent the merge base.
    return merge_commits(repo, throwaway_commit(repo, onto_tree, *commit.parents[:1]), commit.id, drivers=drivers)


def is_empty(repo: Repository, commit: Commit) -> bool:
    return bool(commit.parents) and commit.tree == repo.tree_of(commit.parents[0])


def is_signed(repo: Repository, commit: str) -> bool:
    return any(name.startswith("gpgsig") for name in history.read_object(repo, commit).headers)


def recommit(
    repo: Repository, original: str, *, tree: str, parents: Sequence[str], message: str, committer: Committer
) -> str:
    """Writes a copy of a commit with the original's author and author date.

    The copy is signed if the committer always signs, or has a key and the original was signed.
    """
    stored = history.read_object(repo, original)
    if "encoding" in stored.headers:
        shape = "--format=author %an <%ae> %ad%ncommitter %cn <%ce> %cd"
        recoded = repo.run("rev-list", "-1", "--no-commit-header", "--encoding=UTF-8", "--date=raw", shape, original)
        stored = history.parse_object(recoded.stdout)
    author, former = stored.identity("author"), stored.identity("committer")
    people = {
        "GIT_AUTHOR_NAME": author.name,
        "GIT_AUTHOR_EMAIL": author.email,
        "GIT_AUTHOR_DATE": f"@{author.date}",
        "GIT_COMMITTER_NAME": committer.name or former.name,
        "GIT_COMMITTER_EMAIL": committer.email or former.email,
    }
    signs = committer.signs or (committer.key and is_signed(repo, original))
    signing = f"--gpg-sign={committer.key}" if signs else "--no-gpg-sign"
    command = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", signing, *_parent_options(parents), tree)
    return repo.run(*command, stdin=message.encode(errors="surrogateescape"), env=people).text
