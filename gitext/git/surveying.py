"""Asks what files a checkout has, without ever fetching what a partial clone lacks."""

from __future__ import annotations

import os

from gitext import files, parallel
from gitext.git.process import as_fields
from gitext.git.repository import SMALL_CACHE, Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

# An older git ignores the first variable, and the second leaves it no way to reach a remote.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


def blobs(repo: Repository, commit: str) -> dict[str, str | None]:
    """Each path of a commit with its blob. A symbolic link or a submodule has None."""
    listed = repo.run(*SMALL_CACHE, "ls-tree", "-r", "-z", "--full-tree", commit, env=_OFFLINE)
    rows = (row.partition("\t") for row in listed.fields)
    return {path: facts.rpartition(" ")[2] if facts.startswith("100") else None for facts, _, path in rows}


def is_partial(repo: Repository) -> bool:
    return any(key.endswith((".promisor", ".partialclone")) for key in repo.settings)


def absent(repo: Repository, commit: str) -> set[str]:
    """The objects of a commit that a partial clone has not fetched."""
    if not is_partial(repo):
        return set()
    listed = repo.run("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit, "--", env=_OFFLINE)
    return {line[1:] for line in listed.lines if line.startswith("?")}


def changed(repo: Repository, commit: str | None, *, with_new: bool = True) -> list[str]:
    """The paths that may differ on disk from the commit."""
    if not repo.root:
        return []
    old, new = parallel.together(lambda: _touched(repo, commit), lambda: _untracked(repo) if with_new else [])
    return [*old, *new]


def _touched(repo: Repository, commit: str | None) -> list[str]:
    """The tracked paths that may differ on disk from the commit."""
    if commit is None:
        return repo.run("ls-files", "-z").fields
    options = ("-z", "--name-only", "--no-renames", "--ignore-submodules")
    return repo.run("diff-index", *options, commit, "--", env=_OFFLINE).fields


def _untracked(repo: Repository) -> list[str]:
    """Git names a nested repository or worktree with a closing slash, and those are left out."""
    found = repo.run("ls-files", "-z", "--others", "--exclude-standard", env=_OFFLINE).fields
    return [path for path in found if not path.endswith("/")]


def flags(repo: Repository, paths: Iterable[str], names: Sequence[str]) -> dict[tuple[str, str], bool]:
    """Whether each attribute is on or off, by path and name. One that is unspecified is left out."""
    question = as_fields(paths)
    fields = repo.run("check-attr", "-z", "--stdin", "--all", stdin=question, env=_OFFLINE).fields
    answers = zip(fields[::3], fields[1::3], fields[2::3], strict=True)
    return {(path, name): state not in ("unset", "false") for path, name, state in answers if name in names}


def own_attributes(repo: Repository) -> list[bytes | None]:
    """The attribute rules that no commit holds: this clone's and the user's."""
    usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/attributes")
    users = os.path.join(repo.root or repo.git_dir, os.path.expanduser(repo.setting("core.attributesfile", usual)))
    paths = (os.path.join(repo.common_dir, "info/attributes"), users)
    return [files.read_bytes(path) for path in paths if os.path.isfile(path) and os.access(path, os.R_OK)]
