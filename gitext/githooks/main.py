"""Runs one git hook: the shims call `main` with the hook's name and git's arguments."""

from __future__ import annotations

import importlib
import os
import sys

from gitext.git import objects
from gitext.git.repository import Repository
from gitext.project.console import Console, explain_exception
from gitext.project.project import Project


def main(hook: str, *arguments: str) -> None:
    """Calls `run(project, arguments)` in the hook's module, where a refusal is an exception."""
    if hook == "starts":
        # After a failure, a shim asks in this way whether it was a refusal or a broken Python.
        os._exit(0)
    console = Console()
    status = 0
    try:
        project = Project(Repository.discover(), console)
        importlib.import_module(f"gitext.githooks.{hook.replace('-', '_')}").run(project, list(arguments))
        console.end_progress()
    except (Exception, KeyboardInterrupt) as exception:
        error = explain_exception(exception)
        console.show_error(error)
        status = error.exit_status
    objects.close_readers()
    sys.stdout.flush()
    # Tearing down the modules would only make git wait longer.
    os._exit(status)
