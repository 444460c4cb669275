"""`undo`."""

from __future__ import annotations

from gitext.cli.command import Reply, Session, command, dry_run_option
from gitext.cli.plain import undo as plain_undo


@command("undo")
@dry_run_option
def undo(session: Session, dry_run: bool) -> Reply:
    """Take back the last landing, while it is unpushed; its branch comes back."""
    return plain_undo.run(session, dry_run=dry_run)
