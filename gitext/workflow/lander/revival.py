"""Lets any command replace a lander that has died, at the cost of listing one folder."""

from __future__ import annotations

import contextlib

from gitext import files
from gitext.errors import GitextError
from gitext.project.project import Project


def revive_lander(project: Project) -> None:
    """Starts a lander if tickets are open and none runs. A command that cannot has still done its own job."""
    with contextlib.suppress(OSError, GitextError):
        if any(name.endswith(".open") for name in files.names_in(project.state("queue"))):
            from gitext.workflow.lander import process

            process.ensure_running(project)
