"""Reads a package's files from a folder or a tree, and works out their digest."""

from __future__ import annotations

import os
import stat

from gitext import files
from gitext.errors import Refusal
from gitext.git import trees
from gitext.git.repository import Repository
from gitext.value import Value

MAX_FILES = 1000
MAX_MEGABYTES = 10
# Using a package leaves these behind.
_LITTER = frozenset({"__pycache__", ".DS_Store"})


class PackageInvalid(Refusal):
    def __init__(self, problem: str) -> None:
        super().__init__("PACKAGE_INVALID", problem, remediation="Correct that, then run the same command again.")


class PackageFile(Value):
    content: bytes
    is_executable: bool


Contents = dict[str, PackageFile]


def in_folder(folder: str) -> Contents:
    """Reads the files of a package on disk, by path."""
    if os.path.islink(folder):
        raise _irregular_file_error(os.path.basename(folder))
    found: Contents = {}
    size = 0
    waiting = [""] if os.path.isdir(folder) else []
    while waiting:
        parent = waiting.pop()
        for name in set(os.listdir(os.path.join(folder, parent))) - _LITTER - {".git"}:
            path = parent + name
            facts = os.lstat(os.path.join(folder, path))
            if stat.S_ISDIR(facts.st_mode):
                waiting.append(f"{path}/")
                continue
            if not stat.S_ISREG(facts.st_mode):
                raise _irregular_file_error(path)
            size += facts.st_size
            _refuse_past_limits(len(found) + 1, size)
            content = files.read_bytes(os.path.join(folder, path)) or b""
            found[path] = PackageFile(content=content, is_executable=bool(facts.st_mode & stat.S_IXUSR))
    return found


def in_tree(repo: Repository, name: str) -> Contents:
    """Reads the files of a package in the tree that `name` stands for, by path."""
    tree = repo.find(name)
    if tree is None:
        return {}
    if tree.kind != "tree":
        raise PackageInvalid(f"{name.partition(':')[2]} is a symbolic link or a file, not a folder.")
    found: Contents = {}
    size = 0
    for path, entry in trees.list_tree(repo, tree.id).items():
        parts = path.split("/")
        if _LITTER.intersection(parts):
            continue
        if {"", ".", "..", ".git"}.intersection(map(str.lower, parts)):
            raise PackageInvalid(f"The path {path} leaves the package's folder.")
        mode, blob_id = entry.split()
        blob = repo.find(blob_id, content=True) if mode.startswith("100") else None
        if blob is None:
            raise _irregular_file_error(path)
        size += len(blob.content)
        _refuse_past_limits(len(found) + 1, size)
        found[path] = PackageFile(content=blob.content, is_executable=mode == "100755")
    return found


def digest(contents: Contents) -> str:
    """Hashes the paths and contents of a package's files.

    Line ends and modes are left out, since core.autocrlf and core.fileMode make them differ between clones.
    """
    import hashlib

    whole = hashlib.sha256()
    for path in sorted(contents, key=os.fsencode):
        content = contents[path].content
        text = content if b"\0" in content else content.replace(b"\r\n", b"\n")
        whole.update(os.fsencode(path) + b"\0" + hashlib.sha256(text).digest())
    return f"sha256:{whole.hexdigest()}"


def _irregular_file_error(path: str) -> PackageInvalid:
    return PackageInvalid(f"{path} is a symbolic link, a submodule or a special file. A package holds plain files.")


def _refuse_past_limits(count: int, size: int) -> None:
    if count > MAX_FILES or size > MAX_MEGABYTES << 20:
        raise PackageInvalid(f"The package is past the limit of {MAX_FILES:,} files or {MAX_MEGABYTES} MB.")
