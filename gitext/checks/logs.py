"""The logs of checks and setup: where they go, their last lines, and when they are deleted."""

from __future__ import annotations

import os
import time

from gitext import files
from gitext.text import last_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.project import Project

_KEPT_DAYS = 14
_KEPT_LOGS = 500
_TAIL_LINES = 30
_TAIL_BYTES = 8192


def new_path(project: Project, name: str) -> str:
    folder = project.state("logs", "checks")
    os.makedirs(folder, exist_ok=True)
    oldest = _stamp(time.time() - _KEPT_DAYS * 86400)
    for age, log in enumerate(reversed(files.names_in(folder)), 1):
        if age >= _KEPT_LOGS or log < oldest:
            files.remove(os.path.join(folder, log))
    return os.path.join(folder, f"{_stamp(time.time())}-{name[:40]}-{os.urandom(3).hex()}.log")


def tail(path: str) -> str:
    """The last lines as a terminal would leave them, without colours or overwritten progress."""
    if not os.path.exists(path):
        return ""
    with open(path, "rb") as log:
        log.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        text = log.read(_TAIL_BYTES).decode(errors="replace")
    return "\n".join(last_lines(text, _TAIL_LINES)).rstrip()


def _stamp(seconds: float) -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(seconds))
