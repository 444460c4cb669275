"""What gitext remembers of an agent's session from one hook to the next."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from gitext import files
from gitext.project.project import Project

KEPT_SECONDS = 30 * 24 * 3600
_FOLDER = "agent-sessions"


class Session:
    """Each fact has a file of its own, as a host may run several hooks at once."""

    def __init__(self, project: Project, host: str, identifier: str) -> None:
        plain = "".join(it if it.isascii() and it.isalnum() else "-" for it in identifier[-128:])
        self.key = f"{host}-{plain}"
        self._folder = project.state(_FOLDER, self.key)

    def recall(self, fact: str) -> str:
        return files.read_line(os.path.join(self._folder, fact))

    def note(self, fact: str, text: str) -> None:
        files.write_atomically(os.path.join(self._folder, fact), os.fsencode(text))

    def begin(self) -> None:
        """A session that is resumed or compacted keeps its first start."""
        self.note("started", str(self.started or time.time()))

    @property
    def started(self) -> float | None:
        noted = self.recall("started")
        return float(noted) if noted else None

    @property
    def touched(self) -> list[str]:
        """The roots of the checkouts that it has worked in."""
        return list(dict.fromkeys(filter(None, self.recall("touched").split("\0"))))

    def touch(self, roots: Sequence[str]) -> None:
        known = self.touched
        if new := [root for root in roots if root not in known]:
            # Cursor's cloud agents send no start.
            self.begin()
            with open(os.path.join(self._folder, "touched"), "ab") as file:
                file.write(b"".join(os.fsencode(root) + b"\0" for root in new))


def forget_old(project: Project) -> None:
    """Few hosts say when a session has ended for good."""
    for folder in (project.state(_FOLDER), project.state("lessons-shown")):
        files.expire(folder, time.time() - KEPT_SECONDS)
