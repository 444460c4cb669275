"""Reads what a work tree or an index holds right now, and changes neither."""

from __future__ import annotations

import os
import shutil
import tempfile

from gitext.git import listing
from gitext.git.changes import GITLINK
from gitext.git.exact import THOROUGH
from gitext.git.listing import Listing
from gitext.git.process import as_fields
from gitext.git.repository import Repository


def staged_tree(repo: Repository, index: str) -> str:
    # `write-tree` locks and rewrites the index that it reads, which belongs to the commit in progress.
    with tempfile.TemporaryDirectory(prefix="gitext-") as scratch:
        return repo.run("write-tree", env={"GIT_INDEX_FILE": _copied(index, scratch)}).text


def on_disk(repo: Repository) -> Listing:
    """Every file in the work tree that is not ignored, as it is on disk. The repository gains no object."""
    assert repo.root
    with tempfile.TemporaryDirectory(prefix="gitext-") as scratch:
        os.makedirs(f"{scratch}/objects/info")
        with open(f"{scratch}/objects/info/alternates", "wb") as alternates:
            alternates.write(os.fsencode(f"{repo.common_dir}/objects\n"))
        index = _copied(os.path.join(repo.git_dir, "index"), scratch)
        environment = {"GIT_INDEX_FILE": index, "GIT_OBJECT_DIRECTORY": f"{scratch}/objects"}

        def git(*arguments: str, stdin: bytes = b"") -> list[str]:
            return repo.run(*THOROUGH, "-c", "core.safecrlf=false", *arguments, stdin=stdin, env=environment).fields

        # Git does not look at a file that is marked assume-unchanged or skip-worktree.
        hidden = [row for row in git("ls-files", "-z", "--stage", "-v") if row[0] in "hsS"]
        if hidden:
            git("update-index", "-z", "--index-info", stdin=as_fields(row[2:] for row in hidden))
        git("add", "--update")
        others = git("ls-files", "-z", "--others", "--exclude-standard", "--exclude=__pycache__/")
        # A trailing slash marks somebody else's repository.
        if new := [path for path in others if not path.endswith("/")]:
            git("update-index", "--add", "--remove", "--info-only", "-z", "--stdin", stdin=as_fields(new))
        rows = (row.partition("\t") for row in git("ls-files", "-z", "--stage"))
        found = {path: facts[:-2] for facts, _, path in rows}
    for path in [path for path, entry in found.items() if entry.startswith(GITLINK)]:
        found[path] = f"{GITLINK} {_submodule_id(repo, os.path.join(repo.root, path))}"
    return found


def _submodule_id(repo: Repository, root: str) -> str:
    """The submodule's commit if its files are exactly that commit's; else an id that follows its files."""
    if not os.path.exists(os.path.join(root, ".git")):
        return listing.tree_id(repo, {})
    git_dir = repo.at(root).git_dir
    inner = Repository(common_dir=git_dir, git_dir=git_dir, root=root, object_format=repo.object_format)
    try:
        content = listing.tree_id(inner, on_disk(inner))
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
