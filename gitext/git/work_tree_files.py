"""Asks which files a work tree has: tracked, ignored, changed or in a nested repository.

The questions about commits and attributes never fetch what a partial clone lacks.
"""

from __future__ import annotations

import bisect
import os
from collections.abc import Iterable, Sequence, Set
from functools import cached_property

from gitext import files
from gitext.git import process, trees
from gitext.git.diffs import GITLINK, REGULAR
from gitext.git.process import Finished, Git, as_fields
from gitext.git.repository import ANY_STATUS, Repository

_GIT_DIRECTORY = frozenset(("HEAD", "objects", "refs"))

# An older git ignores the first variable, and the second leaves it no way to reach a remote.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


def is_ignored(repo: Repository, path: str) -> bool:
    return is_any_ignored(repo, [path])


def is_any_ignored(repo: Repository, paths: list[str]) -> bool:
    # A folder that does not exist yet matches a pattern such as build/ only if it is spelled as a folder.
    listed = b"".join(os.fsencode(f"./{path}\0./{path}/\0") for path in paths)
    return repo.run("check-ignore", "--stdin", "-z", stdin=listed, ok=ANY_STATUS).status == 0


def list_ignored(repo: Repository, paths: Iterable[str]) -> set[str]:
    """Returns those of the files that match an ignore pattern and are not tracked."""
    # With the index, check-ignore dies at the first path that is in a submodule.
    asked = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    answer = repo.run("check-ignore", "--no-index", "--stdin", "-z", stdin=asked, ok=(0, 1))
    matching = {path.removeprefix("./") for path in answer.fields}
    return matching - set(repo.run("ls-files", "-z").fields) if matching else matching


def list_unignored(repo: Repository) -> list[str]:
    """Lists the tracked files, and the untracked ones that git does not ignore."""
    return repo.run("ls-files", "-z", "--cached", "--others", "--exclude-standard").fields


def is_repository(folder: str, names: Set[str]) -> bool:
    """Says whether a folder with these entries is a work tree or a bare repository."""
    # uv marks its cache with an empty `.git` file.
    link = os.path.join(folder, ".git")
    is_work_tree = ".git" in names and not (os.path.isfile(link) and os.path.getsize(link) == 0)
    return is_work_tree or names >= _GIT_DIRECTORY


def has_commit(root: str, commit: str) -> bool:
    """Says whether the submodule or nested clone at `root` holds the commit."""
    return os.path.exists(os.path.join(root, ".git")) and _run_in_nested(root, "cat-file", "-e", commit).status == 0


def is_unpushed(root: str, commit: str) -> bool:
    """Says whether the repository at `root` holds the commit, and knows of no remote that does."""
    return has_commit(root, commit) and bool(
        _run_in_nested(root, "rev-list", "-1", commit, "--not", "--remotes").stdout
    )


def _run_in_nested(root: str, *arguments: str) -> Finished:
    environment = process.environment_without(*process.LOCAL_VARIABLES)
    return Git(["-C", root, "--git-dir=.git", *arguments], environment).finish()


class VisibleFiles:
    """The paths that a commit of the whole work tree would hold. A file is looked up on disk only when asked about."""

    def __init__(self, repo: Repository) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._repo = repo
        with ThreadPoolExecutor() as pool:
            untracked = pool.submit(self._ls_files, "--others", "--exclude-standard")
            tracked = self._ls_files()
        self.candidates = sorted([*tracked, *untracked.result()])
        """The files, and the tracked ones that have been deleted."""

    def add(self, path: str) -> None:
        """Adds a file that has just been written, unless git ignores it."""
        if self._first_from(path) != path and not is_ignored(self._repo, path):
            bisect.insort(self.candidates, path)

    def has_file(self, path: str) -> bool:
        """Says whether the path is a file. A submodule counts as a file."""
        return self._first_from(path) == path and self._is_there(path)

    def has_folder(self, path: str) -> bool:
        # The next character after a slash is 0.
        below = range(*(bisect.bisect_left(self.candidates, path + ending) for ending in "/0"))
        return any(self._is_there(self.candidates[position]) for position in below)

    def is_submodule(self, path: str) -> bool:
        return self.has_file(path) and not os.path.isfile(f"{self._repo.root}/{path}") and path in self._submodules

    def _first_from(self, path: str) -> str | None:
        position = bisect.bisect_left(self.candidates, path)
        return self.candidates[position] if position < len(self.candidates) else None

    def _is_there(self, path: str) -> bool:
        return os.path.lexists(f"{self._repo.root}/{path}") or path not in self._deleted

    @cached_property
    def _deleted(self) -> set[str]:
        """Lists the deleted files. Git does not count one that is merely outside a sparse checkout."""
        return set(self._ls_files("--deleted"))

    @cached_property
    def _submodules(self) -> set[str]:
        return {row.partition("\t")[2] for row in self._ls_files("--stage") if row.startswith(GITLINK)}

    def _ls_files(self, *options: str) -> list[str]:
        return self._repo.run("ls-files", "-z", *options).fields


def blobs(repo: Repository, commit: str) -> dict[str, str | None]:
    """Returns each path of a commit with its blob. A symbolic link or a submodule has None."""
    listing = trees.list_tree(repo, commit, env=_OFFLINE)
    return {path: entry[7:] if entry.startswith(REGULAR) else None for path, entry in listing.items()}


def is_partial(repo: Repository) -> bool:
    return any(key.endswith((".promisor", ".partialclone")) for key in repo.settings)


def unfetched_objects(repo: Repository, commit: str) -> set[str]:
    """Lists the objects of a commit that a partial clone has not fetched."""
    if not is_partial(repo):
        return set()
    listed = repo.run("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit, "--", env=_OFFLINE)
    return {line[1:] for line in listed.lines if line.startswith("?")}


def changed_paths(repo: Repository, commit: str | None, *, with_new: bool = True) -> list[str]:
    """Lists the paths that may differ on disk from the commit."""
    if not repo.root:
        return []
    if not with_new:
        return _list_touched(repo, commit)

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor() as pool:
        untracked = pool.submit(_list_untracked, repo)
        return [*_list_touched(repo, commit), *untracked.result()]


def _list_touched(repo: Repository, commit: str | None) -> list[str]:
    """Lists the tracked paths that may differ on disk from the commit."""
    if commit is None:
        return repo.run("ls-files", "-z").fields
    options = ("-z", "--name-only", "--no-renames", "--ignore-submodules")
    return repo.run("diff-index", *options, commit, "--", env=_OFFLINE).fields


def _list_untracked(repo: Repository) -> list[str]:
    """Lists the untracked files, but no nested repository or worktree, which git names with a closing slash."""
    found = repo.run("ls-files", "-z", "--others", "--exclude-standard", env=_OFFLINE).fields
    return [path for path in found if not path.endswith("/")]


def read_attributes(
    repo: Repository, paths: Iterable[str], names: Sequence[str], *, env: dict[str, str] | None = None
) -> dict[tuple[str, str], bool]:
    """Returns whether each attribute is on or off, by path and name. One that is unspecified is left out."""
    question = as_fields(paths)
    fields = repo.run("check-attr", "-z", "--stdin", "--all", stdin=question, env=_OFFLINE | (env or {})).fields
    answers = zip(fields[::3], fields[1::3], fields[2::3], strict=True)
    return {(path, name): state not in ("unset", "false") for path, name, state in answers if name in names}


def own_attributes(repo: Repository) -> list[bytes | None]:
    """Reads the attribute rules that no commit holds: this clone's and the user's."""
    usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/attributes")
    users = os.path.join(repo.root or repo.git_dir, os.path.expanduser(repo.setting("core.attributesfile", usual)))
    paths = (os.path.join(repo.common_dir, "info/attributes"), users)
    return [files.read_bytes(path) for path in paths if os.path.isfile(path) and os.access(path, os.R_OK)]
