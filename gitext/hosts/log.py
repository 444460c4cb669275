"""Keeps what went wrong in a host's hook, which must not fail and has nobody to tell."""

from __future__ import annotations

import os

from gitext.errors import GitextError
from gitext.project.project import Listener
from gitext.text import printable, utc_time

FILE = "agent-hooks.log"
MAX_BYTES = 1 << 20
_LONGEST_ENTRY = 8000


class HookLog(Listener):
    """Appends warnings to the log file. Until it has a `path`, or if that fails, it writes to standard error."""

    def __init__(self, hook: str) -> None:
        self._hook = hook
        self.path: str | None = None

    def warn(self, text: str) -> None:
        now = utc_time()
        entry = printable(f"{now} {self._hook}: {text[-_LONGEST_ENTRY:]}\n").encode()
        if not (self.path and _append_entry(self.path, entry)):
            os.write(2, entry)


def describe_failure(exception: BaseException) -> str:
    """Returns the words of one of gitext's own errors, or the traceback of any other."""
    if isinstance(exception, GitextError):
        return " ".join(filter(None, [exception.message, *exception.details, exception.remediation]))
    import traceback

    return "".join(traceback.format_exception(exception)).rstrip()


def _append_entry(path: str, entry: bytes) -> bool:
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if os.path.exists(path) and os.path.getsize(path) > MAX_BYTES:
            os.replace(path, f"{path}.1")
        with open(path, "ab") as file:
            file.write(entry)
    except OSError:
        return False
    return True
