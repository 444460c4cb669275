"""Notices the files that are written after a survey, even with the same content and within the same second."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator

from gitext import files
from gitext.git.snapshots import Survey

# gitformat-index(5). An entry opens with ten numbers, of which the third is the second of the last write.
_COMPRESSED_PATHS = b"DIRC\0\0\0\4"
_FROM_TIME_TO_ID = 32
_EXTENDED = 0x40


class Rewrites:
    """Git compares whole seconds, quickly. So only the files that were written just now are looked at here."""

    def __init__(self, found: Survey) -> None:
        self._found = found
        now = int(time.time())
        self._times = {path: self._written(path) for path in _written_in(found, range(now - 1, now + 2))}

    def within_a_second(self) -> set[str]:
        return {path for path, before in self._times.items() if self._written(path) != before}

    def all(self) -> set[str]:
        # A hard link that a tool makes changes a file's ctime, and writes nothing.
        return self.within_a_second().union(self._found.stat_dirty("-c", "core.trustctime=false"))

    def _written(self, path: str) -> int | None:
        try:
            return os.lstat(f"{self._found.repo.root}/{path}").st_mtime_ns
        except OSError:
            return None


def _written_in(found: Survey, seconds: range) -> Iterator[str]:
    """The paths whose entries hold one of these times. The same bytes elsewhere give a text that names no file."""
    index = files.read_bytes(found.index) or b""
    if index.startswith(_COMPRESSED_PATHS):
        found.git("update-index", "--index-version", "2")
        index = files.read_bytes(found.index) or b""
    to_flags = _FROM_TIME_TO_ID + len(found.repo.null_id) // 2
    for second in seconds:
        place = 0
        while (place := index.find(second.to_bytes(4), place + 1)) >= 0:
            flags = place + to_flags
            start = flags + (4 if int.from_bytes(index[flags : flags + 1]) & _EXTENDED else 2)
            if path := index[start : max(start, index.find(b"\0", start))]:
                yield os.fsdecode(path)
