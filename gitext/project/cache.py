"""Keeps results that are slow to work out, in the format of `state_files`."""

from __future__ import annotations

import contextlib
import json
import os
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import gitext
from gitext import files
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
            return state_files.decode(self._read(kind, key))
        except state_files.DAMAGE:
            return None

    def put(self, kind: str, key: bytes, result: object) -> None:
        self._write(kind, key, state_files.encode(result))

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

    def _read(self, kind: str, key: bytes) -> Any:
        try:
            header, _, body = (files.read_bytes(self._path(kind, key)) or b"").partition(b"\n")
            return json.loads(body) if header == self._header(key) else None
        except (OSError, ValueError):
            return None

    def _write(self, kind: str, key: bytes, plain: object) -> None:
        body = json.dumps(plain, separators=(",", ":")).encode()
        with contextlib.suppress(OSError):
            files.write_atomically(self._path(kind, key), self._header(key) + b"\n" + body)

    def _header(self, key: bytes) -> bytes:
        """Makes an entry's first line. It holds the whole key, so a collision of file names is only a miss."""
        return json.dumps([*self._edition, key.decode("latin-1")]).encode()

    def _path(self, kind: str, key: bytes) -> str:
        return os.path.join(self.folder, kind, f"{zlib.crc32(key):08x}")
