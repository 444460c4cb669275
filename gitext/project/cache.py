"""Keeps results that are slow to work out, in the format of `state_files`."""

from __future__ import annotations

import contextlib
import json
import os
import zlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import gitext
from gitext import files
from gitext.git.repository import Repository
from gitext.project import state_files

T = TypeVar("T")


class Cache:
    """Holds results by kind and key. An entry may vanish at any time, and a cache that cannot be written still answers.

    An entry that holds a Value is a miss until the Value's class has been imported.
    """

    def __init__(self, folder: str) -> None:
        self.folder = folder
        # A reinstall can change a model without changing the version.
        self._edition = (gitext.__version__, os.stat(gitext.__file__).st_mtime_ns)

    def get(self, kind: str, key: bytes) -> Any:
        """Returns what was put under the key, or None."""
        try:
            return state_files.decode(self.read_json(kind, key))
        except state_files.DAMAGE:
            return None

    def put(self, kind: str, key: bytes, result: object) -> None:
        self.write_json(kind, key, state_files.encode(result))

    def remember(self, kind: str, key: bytes, compute: Callable[[], T]) -> T:
        """Returns the stored result, or computes and stores it."""
        result: T | None = self.get(kind, key)
        if result is None:
            result = compute()
            self.put(kind, key, result)
        return result

    def expire(self, kind: str, before: float) -> None:
        """Deletes the entries that were last written before that time."""
        files.expire(os.path.join(self.folder, kind), before)

    def read_json(self, kind: str, key: bytes) -> Any:
        """Returns an entry as plain lists and dictionaries, or None."""
        try:
            header, _, body = (files.read_bytes(self._path(kind, key)) or b"").partition(b"\n")
            return json.loads(body) if header == self._header(key) else None
        except (OSError, ValueError):
            return None

    def write_json(self, kind: str, key: bytes, plain: object) -> None:
        body = json.dumps(plain, separators=(",", ":")).encode()
        with contextlib.suppress(OSError):
            files.write_atomically(self._path(kind, key), self._header(key) + b"\n" + body)

    def _header(self, key: bytes) -> bytes:
        """Makes an entry's first line. It holds the whole key, so a collision of file names is only a miss."""
        return json.dumps([*self._edition, key.decode("latin-1")]).encode()

    def _path(self, kind: str, key: bytes) -> str:
        return os.path.join(self.folder, kind, f"{zlib.crc32(key):08x}")


class Index:
    """Holds a row for each of many things in one cache entry, so that only those that changed are read again.

    Rows are plain JSON, because decoding thousands of Values would be slow. A tuple in a row comes back as a list.
    """

    def __init__(self, cache: Cache, name: str) -> None:
        self._cache = cache
        self._key = name.encode()
        self._is_changed = False
        tip, rows = cache.read_json("indexes", self._key) or (None, {})
        self._tip: str | None = tip
        self.rows: dict[str, Any] = rows

    def update(self, rows: Mapping[str, Any]) -> None:
        """Adds or replaces these rows. A row that is None is removed."""
        for key, row in rows.items():
            self._is_changed |= row is not None or key in self.rows
            if row is None:
                self.rows.pop(key, None)
            else:
                self.rows[key] = row

    def follow(
        self,
        repo: Repository,
        tip: str | None,
        read: Callable[[dict[str, str]], Mapping[str, Any]],
        list_files: Callable[[Repository, str], dict[str, str]] | None = None,
    ) -> None:
        """Brings rows that come from a ref's files up to the commit `tip`.

        `read` gets the blob of each file that has changed, by path, with "" for a deleted file, and returns what to
        `update`. If the earlier tip is unknown or gone, the index starts empty, and it reads all files
        or those that `list_files` picks.
        """
        if tip == self._tip:
            return
        from gitext.git import history, trees

        if tip and self._tip and repo.find(self._tip):
            difference = history.difference(repo, self._tip, tip)
            self.update(read(dict.fromkeys(difference.first, "") | difference.second))
        else:
            self.rows = {}
            self.update(read((list_files or trees.blobs_in)(repo, tip)) if tip else {})
        self._tip, self._is_changed = tip, True

    def save(self) -> None:
        """Writes the index if it has changed."""
        if self._is_changed:
            self._cache.write_json("indexes", self._key, (self._tip, self.rows))
            self._is_changed = False
