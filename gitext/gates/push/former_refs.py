"""Stops a push from publishing the trash or the kept commits under the names that an earlier version gave them."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.errors import Refusal
from gitext.git import refs
from gitext.git.refs import RefUpdate
from gitext.project.project import Project


def hold_back(project: Project, updates: Sequence[RefUpdate]) -> None:
    """Refuses a push of such refs once, and renames them so that the next attempt leaves them out."""
    is_sent = any(update.new and update.ref.startswith(refs.FORMER_PREFIXES) for update in updates)
    if is_sent and refs.migrate_local_only_refs(project.repo):
        raise Refusal(
            "PRIVATE_REFS",
            "This push would have published gitext's trash or kept commits. They now have names that git leaves out.",
            remediation="Run the same push again.",
            retryable=True,
        )
