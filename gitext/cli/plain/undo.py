"""Runs `undo` and words its outcome."""

from __future__ import annotations

from gitext.cli.session import Reply, Session
from gitext.landing import undoing


def run(session: Session, *, dry_run: bool = False) -> Reply:
    step = undoing.undo(session.project, dry_run=dry_run)
    moved = f"the landing of {step.branch}, moving {session.project.default_branch} back to {step.default_tip[:10]}."
    place = f"\nIts worktree is {step.path}" if step.path else ""
    return Reply(result=step, text=f"Would undo {moved}" if dry_run else f"Undid {moved}{place}")
