"""Reads what a work tree or an index holds right now, and changes neither."""

from __future__ import annotations

import functools
import os
import re
import shutil
import tempfile

from gitext.git import listing
from gitext.git.changes import GITLINK
from gitext.git.exact import THOROUGH
from gitext.git.listing import Listing
from gitext.git.process import Finished, GitError, as_fields
from gitext.git.repository import Repository

_HIDDEN = re.compile(rb"\0[hsS] ([^\0]+)")
_OTHERS = ("ls-files", "-z", "--others", "--exclude-standard", "--exclude=__pycache__/")


def staged_tree(repo: Repository, index: str) -> str:
    # `write-tree` locks and rewrites the index that it reads, which belongs to the commit in progress.
    with tempfile.TemporaryDirectory(prefix="gitext-") as scratch:
        return repo.run("write-tree", env={"GIT_INDEX_FILE": _copied(index, scratch)}).text


class Survey:
    """Every file in a work tree that is not ignored, as it was on disk."""

    def __init__(self, repo: Repository, rows: bytes, tree: str) -> None:
        self._rows = rows
        self._submodules = {}
        if f"\0{GITLINK} ".encode() in b"\0" + rows:
            paths = (path for path, entry in _listing(rows).items() if entry.startswith(GITLINK))
            self._submodules = {path: f"{GITLINK} {_submodule_id(repo, f'{repo.root}/{path}')}" for path in paths}
        self.tree = tree if tree and not self._submodules else listing.tree_id(repo, self.files)

    @functools.cached_property
    def files(self) -> Listing:
        """In a large tree this takes longer than the survey, and `tree` often says enough."""
        return _listing(self._rows) | self._submodules


def _listing(rows: bytes) -> Listing:
    fields = (row.partition("\t") for row in os.fsdecode(rows).split("\0")[:-1])
    return {path: facts[:-2] for facts, _, path in fields}


def on_disk(repo: Repository) -> Listing:
    return survey(repo).files


def survey(repo: Repository) -> Survey:
    """The repository gains no object."""
    assert repo.root
    with tempfile.TemporaryDirectory(prefix="gitext-") as scratch:
        os.makedirs(f"{scratch}/objects/info")
        with open(f"{scratch}/objects/info/alternates", "wb") as alternates:
            alternates.write(os.fsencode(f"{repo.common_dir}/objects\n"))
        index = _copied(os.path.join(repo.git_dir, "index"), scratch)
        environment = {"GIT_INDEX_FILE": index, "GIT_OBJECT_DIRECTORY": f"{scratch}/objects"}

        def git(*arguments: str, stdin: bytes = b"") -> Finished:
            return repo.run(*THOROUGH, "-c", "core.safecrlf=false", *arguments, stdin=stdin, env=environment)

        def beside(first: tuple[str, ...], *second: str) -> tuple[Finished, Finished]:
            """The first command may fail."""
            running = repo.start(*THOROUGH, *first, env=environment)
            try:
                other = git(*second)
            finally:
                finished = running.finish()
            return finished, other

        # Git does not look at a file that is marked assume-unchanged or skip-worktree.
        if hidden := _HIDDEN.findall(b"\0" + git("ls-files", "-z", "--stage", "-v").stdout):
            git("update-index", "-z", "--index-info", stdin=b"\0".join([*hidden, b""]))
        others, _ = beside(_OTHERS, "add", "--update")
        if others.status:
            raise GitError("ls-files", others.stderr)
        # A trailing slash marks somebody else's repository.
        if new := [path for path in others.fields if not path.endswith("/")]:
            git("update-index", "--add", "--remove", "--info-only", "-z", "--stdin", stdin=as_fields(new))
        tree, rows = beside(("write-tree", "--missing-ok"), "ls-files", "-z", "--stage")
    return Survey(repo, rows.stdout, tree.text)


def _submodule_id(repo: Repository, root: str) -> str:
    """The submodule's commit if its files are exactly that commit's; else an id that follows its files."""
    if not os.path.exists(os.path.join(root, ".git")):
        return listing.tree_id(repo, {})
    git_dir = repo.at(root).git_dir
    inner = Repository(common_dir=git_dir, git_dir=git_dir, root=root, object_format=repo.object_format)
    try:
        content = survey(inner).tree
        head = inner.resolve("HEAD")
        return head if head and inner.tree_of(head) == content else content
    finally:
        inner.close()


def _copied(index: str, folder: str) -> str:
    copy = os.path.join(folder, "index")
    if os.path.exists(index):
        # Git needs the index's own time to notice an edit made within the same second.
        shutil.copy2(index, copy)
    return copy
