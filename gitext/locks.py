"""Provides locks between processes, which die with their holder."""

from __future__ import annotations

import fcntl
import os


class Lock:
    """An `flock` on a file. As a context manager it waits for its turn."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._descriptor: int | None = None

    def acquire(self, *, wait: bool = True, shared: bool = False) -> bool:
        """Takes the lock, and tells whether it did. Only without `wait` can that fail."""
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        descriptor = os.open(self.path, os.O_RDONLY | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            os.close(descriptor)
            return False
        self._descriptor = descriptor
        return True

    def is_taken(self) -> bool:
        """Tells whether anyone else holds the lock, shared or not. This object must not hold it."""
        free = self.acquire(wait=False)
        self.release()
        return not free

    def share_with_children(self) -> None:
        """Lets the processes that start from now on hold the lock too, until they end."""
        if self._descriptor is not None:
            os.set_inheritable(self._descriptor, True)

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def __enter__(self) -> Lock:
        self.acquire()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.release()


def is_held(path: str) -> bool:
    """Tells whether a living process holds the lock exclusively."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
