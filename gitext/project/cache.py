"""Keeps Values on disk: results that are slow to work out, and gitext's own local state."""

from __future__ import annotations

import marshal
import os
import sys
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import gitext
from gitext import files
from gitext.value import Value

T = TypeVar("T")


# What reading raises when another version of gitext or Python wrote the file: a class has moved, or has other fields.
_UNREADABLE = (EOFError, ValueError, TypeError, AttributeError, ImportError)


class Cache:
    """Results by content. An entry may vanish at any time, and a cache that cannot be written still answers."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        # A reinstall can change a model without changing the version.
        self._edition = (gitext.__version__, os.stat(gitext.__file__).st_mtime_ns)

    def get(self, kind: str, key: bytes) -> Any:
        try:
            edition, stored_key, frozen = marshal.loads(files.read_bytes(self._path(kind, key)) or b"")
            return _thaw(frozen) if (edition, stored_key) == (self._edition, key) else None
        except (OSError, *_UNREADABLE):
            return None

    def put(self, kind: str, key: bytes, result: object) -> None:
        try:  # noqa: SIM105 - contextlib is too slow an import for a hook
            files.write_atomically(self._path(kind, key), marshal.dumps((self._edition, key, _freeze(result))))
        except OSError:
            pass

    def remember(self, kind: str, key: bytes, compute: Callable[[], T]) -> T:
        result: T | None = self.get(kind, key)
        if result is None:
            result = compute()
            self.put(kind, key, result)
        return result

    def expire(self, kind: str, before: float) -> None:
        """Deletes the entries that were last written before that time."""
        files.expire(os.path.join(self.folder, kind), before)

    def _path(self, kind: str, key: bytes) -> str:
        # The entry holds its whole key, so a collision of these short names is only a miss.
        return os.path.join(self.folder, kind, f"{zlib.crc32(key):08x}")


def save(path: str, state: object, mode: int = 0o666) -> None:
    """Writes local state that gitext's processes share, such as a queue entry."""
    files.write_atomically(path, marshal.dumps(_freeze(state)), mode)


def load(path: str) -> Any:
    """What `save` wrote, or None if it is absent, cut short, or from a version whose Values differ."""
    try:
        return _thaw(marshal.loads(files.read_bytes(path) or b""))
    except _UNREADABLE:
        return None


def _freeze(item: object) -> Any:
    """Turns each Value into a tuple that starts with `...`, which marshal can store and no field holds."""
    if isinstance(item, Value):
        return (..., type(item).__module__, type(item).__name__, _freeze(vars(item)))
    if isinstance(item, dict):
        return {key: _freeze(entry) for key, entry in item.items()}
    if isinstance(item, list | tuple):
        return type(item)(map(_freeze, item))
    return item


def _thaw(item: Any) -> Any:
    if isinstance(item, tuple) and item and item[0] is ...:
        _, module, name, fields = item
        __import__(module)
        return getattr(sys.modules[module], name)(**_thaw(fields))
    if isinstance(item, dict):
        return {key: _thaw(entry) for key, entry in item.items()}
    if isinstance(item, list | tuple):
        return type(item)(map(_thaw, item))
    return item
