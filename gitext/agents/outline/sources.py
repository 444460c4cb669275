"""Lists the files to map: those of HEAD, as they now are on disk, and new ones that git does not ignore."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from gitext.agents.outline.model import SourceFile
from gitext.errors import UsageError
from gitext.git import work_tree_files
from gitext.git.repository import Repository

_ATTRIBUTES = ("linguist-vendored", "linguist-generated")
_FOREIGN_FOLDER = re.compile(
    r"/(node_modules|bower_components|_?vendor(ed)?|third[-_]?party|site-packages|\.?venv|\.yarn|dist"
    r"|_*generated_*|__snapshots__|__pycache__)/"
)
_GENERATED_ENDINGS = (
    ".min.js", ".min.css", ".map", ".pb.go", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py", ".snap", ".lock", "-lock.json",
    "-lock.yaml", "go.sum", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".svg", ".pdf", ".woff", ".woff2", ".ttf",
    ".otf", ".eot", ".mp3", ".mp4", ".wav", ".zip", ".gz", ".xz", ".tar", ".jar", ".whl", ".bin", ".exe", ".dll", ".so",
    ".dylib", ".wasm", ".pyc", ".class", ".mo",
)  # fmt: skip


def list_sources(
    repo: Repository, commit: str | None, paths: Sequence[str], changes: list[str] | None
) -> list[SourceFile]:
    """Lists the files at or below `paths`, which are relative to the root, or all files if there are none.

    `changes` is what `work_tree_files.changed_paths` returned, if the caller has asked already.
    """
    blobs = work_tree_files.blobs(repo, commit) if commit else {}
    absent = work_tree_files.unfetched_objects(repo, commit) if commit else set()
    # Git would fetch one of these files to read the rules in it.
    lacking = {os.path.basename(path) for path, blob in blobs.items() if blob in absent}

    edited = set()
    if repo.root:
        if changes is None:
            changes = work_tree_files.changed_paths(repo, commit, with_new=".gitignore" not in lacking)
        for path in changes:
            place = os.path.join(repo.root, path)
            blobs[path] = None
            if not _is_file(repo.root, path):
                del blobs[path]
            elif not os.path.islink(place):
                edited.add(path)

    chosen = _choose_files(sorted(blobs), paths)
    has_attributes = ".gitattributes" not in lacking and any(path.endswith(".gitattributes") for path in blobs)
    flags = work_tree_files.read_attributes(repo, chosen, _ATTRIBUTES) if has_attributes else {}
    found = [
        SourceFile(
            path=path,
            blob=None if blobs[path] in absent else blobs[path],
            edited=path in edited,
            is_aside=bool(below) and _is_aside(path, below, flags),
        )
        for path, below in chosen.items()
    ]
    if paths and all(source.is_aside for source in found):
        return [source.replace(is_aside=False) for source in found]
    return found


def _is_file(root: str, path: str) -> bool:
    """Tells whether the path is a file or a link. For git, it is gone once a link has replaced one of its folders."""
    place = os.path.join(root, path)
    folder = os.path.dirname(place)
    return (os.path.isfile(place) or os.path.islink(place)) and os.path.realpath(folder) == folder


def _choose_files(known: list[str], paths: Sequence[str]) -> dict[str, str]:
    """Maps each wanted file to the part of its path below what was asked for."""
    chosen: dict[str, str] = {}
    for wanted in sorted(paths or [""]):
        start = f"{wanted}/" if wanted else ""
        matches = {path: path[len(start) :] for path in known if path.startswith(start) or path == wanted}
        if wanted and not matches:
            raise UsageError(
                "PATH_UNKNOWN",
                f"There is nothing to map at {wanted}: it does not exist, is empty, or git ignores it.",
                fields={"path": wanted},
                remediation="git repo map",
            )
        chosen |= matches
    return chosen


def _is_aside(path: str, below: str, flags: dict[tuple[str, str], bool]) -> bool:
    stated = [flags[path, name] for name in _ATTRIBUTES if (path, name) in flags] if flags else []
    if stated:
        return any(stated)
    return below.lower().endswith(_GENERATED_ENDINGS) or bool(_FOREIGN_FOLDER.search(f"/{below}"))
