"""Lists the files of trees, computes the id of any selection of them, and stores edited copies."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from gitext.git.diffs import GITLINK, Change, TreeEntry
from gitext.git.process import as_fields
from gitext.git.repository import SMALL_CACHE, Repository

Listing = dict[str, str]
"""Each file's path, with its mode and id as "100644 ID". A Value for each would be too slow in a large tree."""

SYMLINK = "120000"
_MOST_STARTS = 100
_WHOLE_INDEX = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false")


def list_tree(repo: Repository, tree: str, *, env: Mapping[str, str] | None = None) -> Listing:
    """Lists every file, symbolic link and submodule in a tree or commit."""
    rows = (row.partition("\t") for row in _ls_tree(repo, tree, env=env))
    return {path: f"{facts[:6]} {facts.rpartition(' ')[2]}" for facts, _, path in rows}


def blobs_in(repo: Repository, tree: str) -> dict[str, str]:
    """Returns the id of each blob in a tree, by path."""
    return {path: entry[7:] for path, entry in list_tree(repo, tree).items() if not entry.startswith(GITLINK)}


def paths_at(repo: Repository, tree: str, starts: set[str]) -> list[str]:
    """Lists the files at or below these paths, and perhaps others. An empty path is the root."""
    is_narrow = len(starts) <= _MOST_STARTS and all(
        start and ".." not in start and start.isascii() and start.isprintable() for start in starts
    )
    return _ls_tree(repo, "--name-only", tree, "--", *(starts if is_narrow else ())) if starts else []


def paths_in_folders(repo: Repository, tree: str, folders: Iterable[str]) -> list[str]:
    """Lists what lies directly in these folders. An empty path is the root."""
    starts = [f"{folder}/" if folder else "." for folder in folders]
    return repo.run("--literal-pathspecs", "ls-tree", "-z", "--name-only", "--full-tree", tree, "--", *starts).fields


def _ls_tree(repo: Repository, *arguments: str, env: Mapping[str, str] | None = None) -> list[str]:
    command = ("--literal-pathspecs", *SMALL_CACHE, "ls-tree", "-r", "-z", "--full-tree")
    return repo.run(*command, *arguments, env=env).fields


def tree_id(repo: Repository, listing: Listing) -> str:
    """Computes the id that git gives a tree of these files. Nothing is stored."""
    import hashlib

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
    """Lists the ignored files of a work tree. A wholly ignored folder is one entry."""
    found = repo.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").fields
    # Git also names a folder that merely holds nothing but ignored files, before those files.
    following = [*found[1:], ""]
    pairs = zip(found, following, strict=False)
    return [path.removesuffix("/") for path, after in pairs if not (path.endswith("/") and after.startswith(path))]


def matching_untracked(repo: Repository, pattern_file: str, skipped: Iterable[str]) -> list[str]:
    """Lists the untracked files that a file in the syntax of `.gitignore` matches.

    `skipped` are folders that need not be searched. Of very many, only the shallowest are spared.
    """
    spared = sorted(skipped, key=lambda folder: (folder.count("/"), folder))[:_MOST_STARTS]
    pathspecs = [f":(exclude,literal){folder}" for folder in spared]
    return repo.run(
        "ls-files", "-z", "--others", "--ignored", f"--exclude-from={pattern_file}", "--", *pathspecs
    ).fields


def differing_paths(first: Listing, second: Listing) -> list[str]:
    return sorted({path for path, _ in first.items() ^ second.items()})


def apply_changes(repo: Repository, tree: str, changes: Sequence[Change]) -> str:
    """Stores a copy of the tree that has the new side of each change, and returns the copy's id."""
    return edit_tree(repo, tree, [(change.path, change.new) for change in changes])


def edit_tree(repo: Repository, tree: str, entries: Sequence[tuple[str, TreeEntry]]) -> str:
    """Stores a copy of the tree that has these entries at these paths, and returns the copy's id."""
    import tempfile

    # To --index-info, the mode of an absent file means removal.
    rows = as_fields(f"{entry.mode} {entry.id}\t{path}" for path, entry in entries)
    with tempfile.TemporaryDirectory(prefix="gitext-") as folder:
        index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        repo.run(*_WHOLE_INDEX, "read-tree", tree, env=index)
        repo.run(*_WHOLE_INDEX, "update-index", "-z", "--index-info", stdin=rows, env=index)
        # A partial clone lacks some blobs, which git would otherwise fetch.
        return repo.run(*_WHOLE_INDEX, "write-tree", "--missing-ok", env=index).text
