"""Runs `status` and words what it finds."""

from __future__ import annotations

from gitext.cli.session import Reply, Session, Table
from gitext.console import spell
from gitext.status.overview import Overview, WorktreeStatus, overview
from gitext.text import counted, some

_OVERLAPS_SHOWN = 10
_WAITING_SHOWN = 10


def run(session: Session) -> Reply:
    return reply(overview(session.project))


def reply(found: Overview) -> Reply:
    headings = ("NAME", "OWNER", "CHANGES", "AHEAD", "BEHIND", "CHECKS", "QUEUE")
    table = Table(headings=headings, rows=[_row(worktree) for worktree in found.worktrees])
    overlaps = [
        f"{worktree.name} and {other} both change {some(paths, 3)}"
        for worktree in found.worktrees
        for other, paths in worktree.overlaps.items()
        if worktree.name < other
    ]
    lines = [""] if found.worktrees else [spell("No worktrees. Start one with: git repo worktree add NAME")]
    lines += overlaps[:_OVERLAPS_SHOWN]
    if len(overlaps) > _OVERLAPS_SHOWN:
        lines.append(f"{counted(len(overlaps) - _OVERLAPS_SHOWN, 'more pair')} share files; --json lists them all")
    lines.append(_default_branch_line(found))
    if found.landing:
        lines.append(f"Landing now: {found.landing}")
    return Reply(result=found, table=table, text="\n".join([*lines, *_waiting_lines(found)]))


def _waiting_lines(found: Overview) -> list[str]:
    if not found.waiting:
        return []
    lines = [f"  {it.message} {it.command}" for it in found.waiting[:_WAITING_SHOWN]]
    if len(found.waiting) > _WAITING_SHOWN:
        lines.append(f"  and {len(found.waiting) - _WAITING_SHOWN} more: git repo next --all")
    return ["", "Waiting on a person:", spell("\n".join(lines))]


def _row(worktree: WorktreeStatus) -> tuple[str, ...]:
    changes = counted(len(worktree.uncommitted), "file") if worktree.uncommitted else "clean"
    return (
        worktree.name,
        worktree.owner,
        changes if worktree.state == "ready" else worktree.state,
        str(worktree.ahead),
        str(worktree.behind),
        worktree.checks,
        str(worktree.queue_position or "-"),
    )


def _default_branch_line(found: Overview) -> str:
    if found.default_tip is None:
        return f"{found.default_branch} has no commit yet"
    parts = [f"{found.default_branch} is at {found.default_tip[:10]}"]
    if found.unpushed:
        parts.append(f"{counted(found.unpushed, 'commit')} to push")
    if found.unpulled:
        parts.append(f"{counted(found.unpulled, 'commit')} to pull")
    return ", ".join(parts)
