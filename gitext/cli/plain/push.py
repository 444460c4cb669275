"""Runs `push` and words its outcome."""

from __future__ import annotations

from gitext.cli.session import Reply, Session
from gitext.publishing import pushing
from gitext.text import counted, some


def run(
    session: Session,
    branch: str | None = None,
    *,
    no_wait: bool = False,
    timeout: float | None = None,
    dry_run: bool = False,
) -> Reply:
    pushed = pushing.push(session.project, branch, wait=not no_wait, timeout=timeout, dry_run=dry_run)
    what = f"{counted(pushed.commits, 'commit')} of {pushed.branch} to {pushed.remote}"
    lines = [f"Would push {what}." if dry_run else f"Pushed {what}, which has it at {pushed.commit[:10]}."]
    if pushed.replayed:
        lines.append(f"The remote had moved, so {counted(pushed.replayed, 'commit')} went on top of its tip first.")
    if pushed.deleted:
        lines.append(f"Deleted from {pushed.remote}, as landed: {some(pushed.deleted)}")
    if pushed.ci:
        lines.append("CI passed.")
    return Reply(result=pushed, text="\n".join(lines))
