"""Knows an agent's role, and remembers its session from one hook to the next."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from gitext import files
from gitext.agents.events import Event
from gitext.agents.tool_rules import Role
from gitext.project import presence
from gitext.project.project import Project

ROLE_VARIABLE = "GITEXT_ROLE"
KEPT_SECONDS = 30 * 24 * 3600
LAST_SENT_FILE = "inbox-last-sent"
"""Names the last message that `inbox send` has posted, which spares each tool call a look into the inbox."""
FILE_COPIES_KIND = "file-copies"
"""The cache has an entry of this kind for each file that an agent has edited."""
_FOLDER = "agent-sessions"


class AgentSession:
    """What is remembered of one session. Each fact has a file of its own, as a host may run several hooks at once."""

    def __init__(self, project: Project, host: str, identifier: str) -> None:
        plain = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in identifier[-128:])
        self.is_identified = bool(identifier)
        self.key = f"{host}-{plain}"
        self._folder = project.state(_FOLDER, self.key)

    def recall(self, fact: str) -> str:
        return files.read_line(os.path.join(self._folder, fact))

    def note(self, fact: str, text: str) -> None:
        files.write_atomically(os.path.join(self._folder, fact), os.fsencode(text))

    def note_once(self, fact: str) -> bool:
        """Notes a fact, and tells whether it is new. Of several hooks at once, only one finds it so."""
        try:
            files.make_folder(self._folder)
            files.create(os.path.join(self._folder, fact), b"")
        except OSError:
            return False
        return True

    def begin(self) -> None:
        """Notes when the session began. One that is resumed or compacted keeps its first start."""
        self.note("started", str(self.started or time.time()))

    @property
    def started(self) -> float | None:
        noted = self.recall("started")
        return float(noted) if noted else None

    @property
    def touched(self) -> list[str]:
        """The roots of the checkouts that the session has worked in."""
        return list(dict.fromkeys(filter(None, self.recall("touched").split("\0"))))

    def touch(self, roots: Sequence[str]) -> None:
        """Notes that the session has worked in the checkouts at these roots."""
        known = self.touched
        if new := [root for root in roots if root not in known]:
            # Cursor's cloud agents send no start.
            self.begin()
            with open(os.path.join(self._folder, "touched"), "ab") as file:
                file.write(b"".join(os.fsencode(root) + b"\0" for root in new))


def find_role(project: Project, event: Event) -> Role | None:
    """Tells whether the agent reviews or implements, where the repository keeps the two apart."""
    if not project.gate_config_or_defaults().agents.review:
        return None
    # A subagent inherits its parent's variables.
    named = "implementer" if event.subagent else os.environ.get(ROLE_VARIABLE, "").strip().lower()
    if named == "reviewer":
        return "reviewer"
    if named == "implementer":
        return "implementer"
    if named:
        project.listener.warn(f"{ROLE_VARIABLE} was ignored, as it is neither reviewer nor implementer.")
    return "reviewer" if event.tells_subagents_apart else None


def forget_old(project: Project) -> None:
    """Deletes what is kept of sessions that have been idle for a month. Few hosts say when one has ended for good."""
    for folder in (project.state(_FOLDER), project.state("lessons-shown"), project.state(presence.FOLDER)):
        files.expire(folder, time.time() - KEPT_SECONDS)
    project.cache.expire(FILE_COPIES_KIND, time.time() - KEPT_SECONDS)
