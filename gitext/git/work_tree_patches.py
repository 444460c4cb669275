"""Works out what the files on disk become when a change of their staged content is merged into them."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence

from gitext import files
from gitext.git.clean_checkout import THOROUGH
from gitext.git.diffs import Change, TreeEntry
from gitext.git.process import as_fields
from gitext.git.repository import ANY_STATUS, Repository
from gitext.value import Value


class PatchedFile(Value):
    """A file as it is on disk, and as it is with the change. `after` is None if the change overlaps its own edits."""

    path: str
    before: bytes
    after: bytes | None


def patch_files(repo: Repository, changes: Sequence[Change]) -> Iterator[PatchedFile]:
    """Merges each change into its file, and writes nothing there. A path that is no regular file on disk is left out.

    All three versions are compared as git checks them out. A file may hold more than its blob, such as the outputs that
    a clean filter strips from a notebook, and that counts as an edit to keep.
    """
    assert repo.root
    with tempfile.TemporaryDirectory(prefix="gitext-") as scratch:
        _check_out(repo, {change.path: change.old for change in changes}, f"{scratch}/old")
        _check_out(repo, {change.path: change.new for change in changes}, f"{scratch}/new")
        for path in (change.path for change in changes if is_regular_file(repo.root, change.path)):
            before, old, new = (
                files.read_bytes(f"{folder}/{path}") or b""
                for folder in (repo.root, f"{scratch}/old", f"{scratch}/new")
            )
            yield PatchedFile(path=path, before=before, after=_merge(repo, scratch, before, old, new))


def is_regular_file(root: str, path: str) -> bool:
    """Tells whether the path is a file in the work tree, with no symbolic link on the way to it."""
    place = os.path.join(os.path.realpath(root), path)
    return os.path.isfile(place) and os.path.realpath(place) == place


def _check_out(repo: Repository, entries: Mapping[str, TreeEntry], folder: str) -> None:
    """Writes the entries below `folder`, through the work tree's filters and with its line endings."""
    own_index = {"GIT_INDEX_FILE": f"{folder}.index"}
    rows = as_fields(f"{entry.mode} {entry.id}\t{path}" for path, entry in entries.items())
    repo.run(*THOROUGH, "update-index", "-z", "--index-info", stdin=rows, env=own_index)
    repo.run(*THOROUGH, "checkout-index", "--all", f"--prefix={folder}/", env=own_index)


def _merge(repo: Repository, scratch: str, on_disk: bytes, old: bytes, new: bytes) -> bytes | None:
    if on_disk in (old, new):
        return new
    # An editor may save other line endings than git writes. They would make every line look edited.
    if (ending := _find_line_ending(on_disk)) and (usual := _find_line_ending(old)) and b"\0" not in on_disk:
        old, new = old.replace(usual, ending), new.replace(usual, ending)
    if on_disk in (old, new):
        return new
    versions = {f"{scratch}/ours": on_disk, f"{scratch}/base": old, f"{scratch}/theirs": new}
    for place, content in versions.items():
        files.write_atomically(place, content)
    # The status is the number of conflicts, or 255 for a binary file.
    merged = repo.run("merge-file", "--stdout", "--quiet", *versions, ok=ANY_STATUS)
    return None if merged.status else merged.stdout


def _find_line_ending(content: bytes) -> bytes | None:
    """Returns the ending that all lines have, or None if there are no lines or both kinds."""
    lines, with_return = content.count(b"\n"), content.count(b"\r\n")
    if not lines or 0 < with_return < lines:
        return None
    return b"\r\n" if with_return else b"\n"
