"""Stops a push from publishing the trash or the kept commits under the names that an earlier version gave them."""

from __future__ import annotations

from gitext.errors import Refusal
from gitext.git import private_refs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitext.git.refs import RefUpdate
    from gitext.project import Project


def hold_back(project: Project, updates: Sequence[RefUpdate]) -> None:
    is_sent = any(update.new and update.ref.startswith(private_refs.FORMER_PREFIXES) for update in updates)
    if is_sent and private_refs.migrate(project.repo):
        raise Refusal(
            "PRIVATE_REFS",
            "This push would have published gitext's trash or kept commits. They now have names that git leaves out.",
            remediation="Run the same push again.",
            retryable=True,
        )
