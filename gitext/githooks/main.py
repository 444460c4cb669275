"""Runs one git hook: the shims call `main` with the hook's name and git's arguments."""

from __future__ import annotations

import os
import sys

from gitext.git import process
from gitext.git.repository import Repository, Search
from gitext.project.console import Console, explained
from gitext.project.project import Project


def main(hook: str, *arguments: str) -> None:
    """Calls `run(project, arguments)` in the hook's module, where a refusal is an exception."""
    search = Search()

    if hook == "starts":
        # After a failure, a shim asks in this way whether it was a refusal or a broken Python.
        os._exit(0)
    console = Console()
    status = 0
    try:
        repo = Repository.found_by(search)
        repo.read_ahead()
        module = f"gitext.githooks.{hook.replace('-', '_')}"
        __import__(module)
        sys.modules[module].run(Project(repo, console), list(arguments))
        console.end_progress()
    except (Exception, KeyboardInterrupt) as exception:
        error = explained(exception)
        console.show_error(error)
        status = error.exit_status
    process.end_spare()
    sys.stdout.flush()
    os._exit(status)
