"""`undo`."""

from __future__ import annotations

from gitext.cli.command import Reply, Session, command, dry_run_option
from gitext.landing import undoing


@command("undo")
@dry_run_option
def undo(session: Session, dry_run: bool) -> Reply:
    """Take back the last landing, while it is unpushed; its branch comes back."""
    step = undoing.undo(session.project, dry_run=dry_run)
    moved = f"the landing of {step.branch}, moving {session.project.default_branch} back to {step.default_tip[:10]}."
    place = f"\nIts worktree is {step.path}" if step.path else ""
    return Reply(result=step, text=f"Would undo {moved}" if dry_run else f"Undid {moved}{place}")
