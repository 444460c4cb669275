"""Lists the files of trees and work trees, and works out the id of any selection of them.

Writes a tree that differs from another in one file.

Stores the tree that some changes make of another.
"""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Sequence

from gitext.git.diffs import Change
from gitext.git.process import as_fields
from gitext.git.repository import SMALL_CACHE, Repository

Listing = dict[str, str]
"""Each file's path, with its mode and id as "100644 ID". A Value for each would be too slow in a large tree."""

SYMLINK = "120000"
_MOST_STARTS = 100


def list_tree(repo: Repository, tree: str) -> Listing:
    rows = (row.partition("\t") for row in repo.run(*SMALL_CACHE, "ls-tree", "-r", "-z", "--full-tree", tree).fields)
    return {path: f"{facts[:6]} {facts.rpartition(' ')[2]}" for facts, _, path in rows}


def paths_at(repo: Repository, tree: str, starts: set[str]) -> list[str]:
    """At least the files at or below these paths, of which an empty one is the root."""
    is_narrow = len(starts) <= _MOST_STARTS and all(
        it and ".." not in it and it.isascii() and it.isprintable() for it in starts
    )
    command = ("--literal-pathspecs", *SMALL_CACHE, "ls-tree", "-r", "-z", "--name-only", "--full-tree", tree)
    return repo.run(*command, "--", *(starts if is_narrow else ())).fields if starts else []


def tree_id(repo: Repository, listing: Listing) -> str:
    """The id that git gives a tree of these files. Nothing is stored."""
    open_folders: list[tuple[bytes, list[bytes]]] = [(b"", [])]

    def close_folder() -> bytes:
        folder, rows = open_folders.pop()
        content = b"".join(rows)
        digest = hashlib.new(repo.object_format, b"tree %d\0%s" % (len(content), content)).digest()
        if open_folders:
            parent, siblings = open_folders[-1]
            siblings.append(b"40000 %s\0%s" % (folder[len(parent) : -1], digest))
        return digest

    # Whole paths in byte order are also in the order that each tree needs.
    for path, entry in sorted((os.fsencode(path), entry) for path, entry in listing.items()):
        while not path.startswith(open_folders[-1][0]):
            close_folder()
        *folders, name = path[len(open_folders[-1][0]) :].split(b"/")
        for folder in folders:
            open_folders.append((open_folders[-1][0] + folder + b"/", []))
        open_folders[-1][1].append(b"%s %s\0%s" % (entry[:6].encode(), name, bytes.fromhex(entry[7:])))
    while len(open_folders) > 1:
        close_folder()
    return close_folder().hex()


def ignored_paths(repo: Repository) -> list[str]:
    """The ignored files of a work tree. A wholly ignored folder is one entry."""
    found = repo.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").fields
    # Git also names a folder that merely holds nothing but ignored files, before those files.
    following = [*found[1:], ""]
    pairs = zip(found, following, strict=False)
    return [path.removesuffix("/") for path, after in pairs if not (path.endswith("/") and after.startswith(path))]


def differing_paths(first: Listing, second: Listing) -> list[str]:
    return sorted({path for path, _ in first.items() ^ second.items()})


def with_file(repo: Repository, tree: str, path: str, content: bytes) -> str:
    """The file's folder must exist in the tree."""
    name, _, below = path.partition("/")
    if below:
        folder = repo.resolve(f"{tree}:{name}")
        assert folder
        entry = f"040000 tree {with_file(repo, folder, below, content)}"
    else:
        entry = f"100644 blob {repo.run('hash-object', '-w', '--stdin', stdin=content).text}"
    rows = [row for row in repo.run("ls-tree", "-z", "--full-tree", tree).fields if row.partition("\t")[2] != name]
    listing = as_fields([*rows, f"{entry}\t{name}"])
    return repo.run("mktree", "-z", "--missing", stdin=listing).text


def apply_changes(repo: Repository, tree: str, changes: Sequence[Change]) -> str:
    # To --index-info, the mode of an absent file means removal.
    entries = as_fields(f"{change.new.mode} {change.new.id}\t{change.path}" for change in changes)
    whole_index = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false")
    with tempfile.TemporaryDirectory(prefix="gitext-") as folder:
        index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        repo.run(*whole_index, "read-tree", tree, env=index)
        repo.run(*whole_index, "update-index", "-z", "--index-info", stdin=entries, env=index)
        return repo.run(*whole_index, "write-tree", env=index).text
