"""Lets the pre-push shim recognise the very push that `git repo push` has just judged, and so start no Python."""

from __future__ import annotations

import os

from gitext import files
from gitext.git.refs import RefUpdate
from gitext.project.project import Project


def issue(project: Project, remote: str, update: RefUpdate) -> dict[str, str]:
    """Writes a receipt for an update that has passed, and returns the variables for the `git push` of its commit.

    The variable alone lifts nothing: it must name a receipt for the same move of the same ref at the same URL.
    There is one receipt at a time. A push that loses its own to another is only judged twice.
    """
    token = os.urandom(16).hex()
    url = project.repo.setting(f"remote.{remote}.url")
    source = f"{update.new} {update.new}" if update.new else f"(delete) {project.repo.null_id}"
    line = f"{token} {remote} {url} {source} {update.ref} {update.old or project.repo.null_id}\n"
    files.write_atomically(project.state("cache", "push-receipt"), os.fsencode(line), 0o600)
    return {"GITEXT_PUSH_RECEIPT": token}
