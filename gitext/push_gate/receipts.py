"""Lets the pre-push hook recognise the very push that `git repo push` has just judged, and so not judge it again."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitext.git.refs import RefUpdate
    from gitext.project import Project

# The variable alone lifts nothing: it must name a receipt for the same move of the same ref at the same URL.
_VARIABLE = "GITEXT_PUSH_RECEIPT"
# There is one receipt at a time. A push that loses its own to another is only judged twice.
_ENTRY = ("push-receipt", b"")


def issue(project: Project, remote: str, update: RefUpdate) -> dict[str, str]:
    """For an update that has passed. Gives the variables for the `git push` that sends it."""
    token = os.urandom(16).hex()
    project.cache.put(*_ENTRY, (token, remote, project.repo.setting(f"remote.{remote}.url"), [update]))
    return {_VARIABLE: token}


def covers(project: Project, remote: str, url: str, updates: Sequence[RefUpdate]) -> bool:
    token = os.environ.get(_VARIABLE)
    return bool(token and project.cache.get(*_ENTRY) == (token, remote, url, list(updates)))
