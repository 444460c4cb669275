"""Finds the worktrees that have changed their copy of a file, and roughly where.

An edit waits for this. So a copy is read only when its size or its times differ from those that were last noted.
"""

from __future__ import annotations

import contextlib
import os
import stat
import time
import zlib
from functools import lru_cache

from gitext import files
from gitext.agents.sessions import FILE_COPIES_KIND
from gitext.git import worktrees
from gitext.project import registry
from gitext.project.project import Project
from gitext.value import Value

_LARGEST_FILE = 1 << 19
_ROOTS_KIND = "worktree-roots"
_SETTLING_SECONDS = 2
"""Some file systems give the same time to all writes within two seconds."""


class ChangedCopy(Value):
    """The worktree at `root` has changed the file since the commit `base`, within these lines of that version."""

    root: str
    base: str
    stretch: range


def list_changed(project: Project, path: str, own_root: str, usual_text: str) -> list[ChangedCopy]:
    """Lists the other worktrees' changed copies of a file. One that holds `usual_text` counts as unchanged."""
    usual = usual_text.encode(errors="surrogateescape")
    # What is usual for a worktree that is stacked on another is a change to everyone else.
    key = os.fsencode(f"{zlib.crc32(usual)} {path}")
    noted = project.cache.read_json(FILE_COPIES_KIND, key) or {}
    settled = {own_root: noted[own_root]} if own_root in noted else {}
    changed = []
    for root in _list_roots(project):
        facts = _stat_small_file(f"{root}/{path}") if root != own_root else None
        if facts is None:
            continue
        stamp = [facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns]
        noted_stamp, change = noted.get(root, (None, None))
        if noted_stamp != stamp:
            change = _locate_change(project, root, path, usual)
        if time.time() - facts.st_ctime > _SETTLING_SECONDS:
            settled[root] = [stamp, change]
        if change:
            base, start, stop = change
            changed.append(ChangedCopy(root=root, base=base, stretch=range(start, stop)))
    if settled != noted:
        project.cache.write_json(FILE_COPIES_KIND, key, settled)
    return changed


def _locate_change(project: Project, root: str, path: str, usual: bytes) -> tuple[str, int, int] | None:
    """Returns the worktree's base and the bounds of the changed stretch, or None if it has not changed the file."""
    content = _read_small_file(f"{root}/{path}")
    # Nearly all copies are one of these, and decoding each would take longer than reading it.
    if content in (b"", usual):
        return None
    text, label = _as_text(content), registry.label_of(project.repo.at(root).git_dir)
    base = read_committed(project, label.base, path) if label else None
    if label is None or text is None or base is None or text == base:
        return None
    stretch = find_changed_stretch(base, text)
    return label.base, stretch.start, stretch.stop


def _list_roots(project: Project) -> list[str]:
    """Lists where the worktrees are. That opens a file for each, so it is kept until one is added or removed."""
    folder = os.stat(os.path.join(project.repo.common_dir, "worktrees"))
    stamp = [project.repo.common_dir, folder.st_mtime_ns]
    noted, roots = project.cache.read_json(_ROOTS_KIND, b"") or (None, [])
    if noted != stamp:
        roots = worktrees.paths(project.repo)
        # Git makes an admin directory a moment before it writes the worktree's path into it.
        if time.time() - folder.st_mtime > _SETTLING_SECONDS:
            project.cache.write_json(_ROOTS_KIND, b"", (stamp, roots))
    return list(roots)


def find_changed_stretch(base: str, text: str) -> range:
    """Returns the lines of `base` from the first that differs in `text` to the last."""
    old, new = base.split("\n"), text.split("\n")
    start = _count_equal_lines(old, new)
    return range(start, len(old) - _count_equal_lines(old[start:][::-1], new[start:][::-1]))


def _count_equal_lines(old: list[str], new: list[str]) -> int:
    differences = (index for index, (first, second) in enumerate(zip(old, new, strict=False)) if first != second)
    return next(differences, min(len(old), len(new)))


def read_on_disk(path: str) -> str:
    """Returns the text of a small regular file, or else ""."""
    return _as_text(_read_small_file(path)) or ""


@lru_cache(maxsize=16)
def read_committed(project: Project, commit: str, path: str) -> str | None:
    """Returns the file's text, "" if the commit lacks it, or None if it is no small text file."""
    found = project.repo.find(f"{commit}:{path}")
    if found is None:
        return ""
    content = project.repo.read_up_to(found.id, _LARGEST_FILE) if found.kind == "blob" else None
    return None if content is None else _as_text(content)


def _read_small_file(path: str) -> bytes:
    with contextlib.suppress(OSError):
        if _stat_small_file(path):
            return files.read_bytes(path) or b""
    return b""


def _stat_small_file(path: str) -> os.stat_result | None:
    try:
        facts = os.lstat(path)
    except OSError:
        return None
    return facts if stat.S_ISREG(facts.st_mode) and facts.st_size <= _LARGEST_FILE else None


def _as_text(content: bytes) -> str | None:
    return None if b"\0" in content else content.decode(errors="surrogateescape").replace("\r\n", "\n")
