"""Writes commits of gitext's own data, and edited trees, without an index or a work tree."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Mapping, Sequence

from gitext.git import hooks
from gitext.git.process import c_quoted
from gitext.git.repository import NO_HOOK_FILES, Repository
from gitext.value import Value

_UNPACK_LIMIT = 100
_SETTINGS = (
    # Where the file system ignores case, fast-import would too, and one path would overwrite another.
    *("-c", "core.ignoreCase=false"),
    # It would report the draft branch as deleted, although that ref never exists.
    *NO_HOOK_FILES,
    *hooks.NO_GUARD_IN_CONFIG,
)


class Draft(Value):
    """A commit to write: the first parent's tree, with each path in `changes` set, or removed for None."""

    parents: tuple[str, ...]
    changes: dict[str, bytes | None]
    message: str


class FileContent(Value):
    mode: str
    content: bytes


def blob_id(repo: Repository, content: bytes) -> str:
    """Computes the id that git gives a blob with this content. Nothing is stored."""
    import hashlib

    return hashlib.new(repo.object_format, b"blob %d\0%s" % (len(content), content)).hexdigest()


def write_commits(repo: Repository, drafts: Sequence[Draft], author: str, when: int | None = None) -> list[str]:
    """Stores the commits and gives their ids. No ref moves. The cost follows the changes, not the tree's size."""
    identity = "".join(character for character in author if character not in "<>\n\0")
    committer = os.fsencode(f"committer gitext <{identity}> {int(time.time()) if when is None else when} +0000\n")
    script = [b"feature done\n"]
    for mark, draft in enumerate(drafts, 1):
        script += [b"commit refs/gitext/draft\nmark :%d\n" % mark, committer, _data_command(os.fsencode(draft.message))]
        for position, parent in enumerate(draft.parents):
            script.append(b"%s %s\n" % (b"merge" if position else b"from", parent.encode()))
        for path, content in draft.changes.items():
            if content is None:
                script.append(b"D %s\n" % os.fsencode(c_quoted(path)))
            else:
                script += [b"M 100644 inline %s\n" % os.fsencode(c_quoted(path)), _data_command(content)]
        # Resetting the draft branch to nothing keeps fast-import from writing a ref.
        script.append(b"\nget-mark :%d\nreset refs/gitext/draft\n\n" % mark)
    return _run(repo, script, [draft.changes for draft in drafts])


def write_tree(repo: Repository, tree: str, changes: Mapping[str, FileContent]) -> str:
    """Stores a copy of the tree that has these files, and gives its id. The cost follows the changes."""
    script = [b"feature done\ncommit refs/gitext/draft\nmark :1\ncommitter gitext <> 0 +0000\n", _data_command(b"")]
    script.append(b'M 040000 %s ""\n' % tree.encode())
    for path, file in changes.items():
        script += [os.fsencode(f"M {file.mode} inline {c_quoted(path)}\n"), _data_command(file.content)]
    (commit,) = _run(repo, [*script, b"\nget-mark :1\nreset refs/gitext/draft\n\n"], [changes])
    return repo.tree_of(commit)


def _run(repo: Repository, script: list[bytes], changes: Sequence[Collection[str]]) -> list[str]:
    """Runs a script whose commits change these paths."""
    settings = (*_SETTINGS, *(("-c", "core.fsync=-pack") if _is_unpacked_at_once(repo, changes) else ()))
    return repo.run(*settings, "fast-import", "--quiet", stdin=b"".join([*script, b"done\n"])).lines


def _is_unpacked_at_once(repo: Repository, changes: Sequence[Collection[str]]) -> bool:
    """Says whether git will unpack the new pack and delete it, so that waiting for it to reach the disk is wasted."""
    objects = sum(2 + sum(path.count("/") + 1 for path in paths) for paths in changes)
    is_as_usual = repo.settings.keys().isdisjoint(("core.fsync", "fastimport.unpacklimit", "transfer.unpacklimit"))
    return is_as_usual and objects < _UNPACK_LIMIT


def _data_command(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
