"""`status` shows every worktree, and what waits on a person."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Sequence

import click

from gitext.cli.options import all_repos_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.errors import UsageError
from gitext.project import status_line
from gitext.project.console import spell
from gitext.project.presence import STATE_WORDS, Occupant
from gitext.project.siblings import Member
from gitext.project.status_line import StatusLine
from gitext.text import counted, excerpt, one_line, shell_word, some
from gitext.workflow.status import Overview, TargetStatus, WorktreeStatus, gather_overview

_WATCH_SECONDS = 2
_CONFLICTS_SHOWN = 10
_WAITING_SHOWN = 10


@click.command("status", cls=ReplyCommand)
@click.option("--watch", is_flag=True, help="Keep it up to date until Ctrl-C.")
@click.option("--line", is_flag=True, help="Print one line at once, from a cache, for a prompt or a status bar.")
@all_repos_option
@click.pass_obj
def status(session: Session, watch: bool, line: bool, all_repos: bool) -> Reply:
    """Show each worktree's owner, changes, checks, place in the queue and conflicts, and what waits on a person."""
    if line and watch:
        raise session.usage_error("--line and --watch cannot be combined.")
    if line and all_repos:
        raise session.usage_error("--line and --all-repos cannot be combined.")
    members = session.list_members(all_repos=all_repos)
    if all_repos and not watch:
        return _report_overviews({member: gather_overview(member.project) for member in members})
    if not watch:
        found = gather_overview(session.project)
        # While this is in the cache, `run_program` answers --line without loading this module.
        summary = _summarise(found)
        status_line.store(session.project, summary)
        text = summary.format_for(session.project)
        return Reply(result={"line": text}, text=text) if line else _report_overview(found)
    if session.wants_json:
        raise UsageError(
            "USAGE", "--json prints one envelope, so it cannot watch.", remediation="git repo status --json"
        )

    shown = None
    while True:
        current = {member: gather_overview(member.project) for member in members}
        if current != shown:
            click.clear()
            session.show(_report_overviews(current) if all_repos else _report_overview(current[members[0]]))
            sys.stdout.flush()
            shown = current
        time.sleep(_WATCH_SECONDS)


def _report_overviews(overviews: dict[Member, Overview]) -> Reply:
    """Puts all worktrees in one table, and the rest under each repository's name."""
    worktrees = [
        worktree.replace(name=member.qualify(worktree.name))
        for member, found in overviews.items()
        for worktree in found.worktrees
    ]
    lines = []
    for member, found in overviews.items():
        waiting = tuple(item.replace(command=item.command and member.aim(item.command)) for item in found.waiting)
        own = "\n".join(_describe_repository(found.replace(waiting=waiting))).split("\n")
        lines += ["", f"{member.name or 'This repository'} ({member.path})", *(f"  {line}" for line in own if line)]
    repos = [{"name": member.name, "path": member.path, "status": found} for member, found in overviews.items()]
    return Reply(result={"repos": repos}, table=_tabulate(worktrees), text="\n".join(lines if worktrees else lines[1:]))


def _report_overview(found: Overview) -> Reply:
    opening = "" if found.worktrees else spell("No worktrees. Start one with: git repo worktree add NAME")
    return Reply(
        result=found, table=_tabulate(found.worktrees), text="\n".join([opening, *_describe_repository(found)])
    )


def _tabulate(worktrees: Sequence[WorktreeStatus]) -> Table:
    headings = ("NAME", "OWNER", "CHANGES", "AHEAD", "BEHIND", "CHECKS", "QUEUE")
    table = Table(headings=headings, rows=[_describe_worktree(worktree) for worktree in worktrees])
    if any(worktree.agents for worktree in worktrees):
        rows = [(*row, _describe_agents(one.agents)) for row, one in zip(table.rows, worktrees, strict=True)]
        table = Table(headings=(*headings, "AGENT"), rows=rows)
    return table


def _describe_repository(found: Overview) -> list[str]:
    lines = [line for worktree in found.worktrees for line in _describe_outcome(worktree)]
    lines += _describe_conflicts(found)
    if found.agents:
        lines.append(f"Agents in no worktree: {_describe_agents(found.agents)}")
    lines.append(_describe_default_branch(found))
    lines += map(_describe_target, found.targets)
    if found.landing:
        lines.append(f"Landing now: {one_line(found.landing)}")
    lines += map(spell, found.unserved)
    return [*lines, *_describe_waiting(found)]


def _summarise(found: Overview) -> StatusLine:
    agents = {*found.agents, *(agent for worktree in found.worktrees for agent in worktree.agents)}
    counts = {
        "working": sum(agent.state == "working" for agent in agents),
        "waiting on a person": sum(agent.state == "waiting" for agent in agents) + len(found.waiting),
        "queued": sum(worktree.queue_position is not None for worktree in found.worktrees),
        "in conflict": sum(bool(worktree.conflicts or worktree.rivals) for worktree in found.worktrees),
        "to push": found.unpushed,
    }
    parts = [counted(len(found.worktrees), "worktree"), *(f"{count} {what}" for what, count in counts.items() if count)]
    own = {os.path.realpath(worktree.path): _summarise_worktree(worktree) for worktree in found.worktrees}
    return StatusLine(overall=", ".join(parts), by_worktree=own, gathered=time.time())


def _summarise_worktree(worktree: WorktreeStatus) -> str:
    counts = {"changed": len(worktree.uncommitted), "ahead": worktree.ahead, "behind": worktree.behind}
    parts = [f"{count} {what}" for what, count in counts.items() if count]
    if worktree.state != "ready":
        parts.append(worktree.state)
    if worktree.outcome:
        parts.append(worktree.outcome.state)
    elif worktree.queue_position:
        parts.append(f"queued #{worktree.queue_position}")
    return f"{worktree.name}: {', '.join(parts) or 'clean'}"


def _describe_agents(agents: Sequence[Occupant]) -> str:
    return some([f"{agent.name} ({STATE_WORDS[agent.state]})" for agent in agents]) or "-"


def _describe_outcome(worktree: WorktreeStatus) -> list[str]:
    outcome = worktree.outcome
    if outcome is None or outcome.state == "cancelled":
        return []
    if outcome.state == "landed":
        return [spell(f"{worktree.name} has landed. To clean up: {one_line(outcome.remediation)}")]
    hint = [f"  hint: {spell(one_line(outcome.remediation))}"] if outcome.remediation else []
    return [f"{worktree.name}: {outcome.reason}", *hint]


def _describe_conflicts(found: Overview) -> list[str]:
    """Describes the predicted conflicts, but for one that the worktree's last outcome has told of."""
    lines = [
        f"{worktree.name} conflicts with {worktree.parent or worktree.onto or found.default_branch} in "
        f"{some(worktree.conflicts, 3)}. To mend it: {spell('git repo worktree update')} {shell_word(worktree.name)}"
        for worktree in found.worktrees
        if worktree.conflicts and not (worktree.outcome and worktree.outcome.state == "conflict")
    ]
    lines += [
        f"{worktree.name} and {other} will conflict in {some(paths, 3)}"
        for worktree in found.worktrees
        for other, paths in worktree.rivals.items()
        if worktree.name < other
    ]
    if (hidden := len(lines) - _CONFLICTS_SHOWN) > 0:
        return [*lines[:_CONFLICTS_SHOWN], f"and {counted(hidden, 'more conflict')}; --json lists them all"]
    return lines


def _describe_waiting(found: Overview) -> list[str]:
    if not found.waiting:
        return []
    lines = [
        f'  "{excerpt(one_line(item.title))}": {item.message} {item.command or ""}'.rstrip()
        for item in found.waiting[:_WAITING_SHOWN]
    ]
    if len(found.waiting) > _WAITING_SHOWN:
        lines.append(f"  and {len(found.waiting) - _WAITING_SHOWN} more; --json lists them all")
    return ["", "Waiting on a person:", spell("\n".join(lines))]


def _describe_worktree(worktree: WorktreeStatus) -> tuple[str, ...]:
    changes = counted(len(worktree.uncommitted), "file") if worktree.uncommitted else "clean"
    place = "review" if worktree.held else str(worktree.queue_position or "-")
    return (
        worktree.name + (f" (onto {worktree.onto})" if worktree.onto else ""),
        worktree.owner,
        changes if worktree.state == "ready" else worktree.state,
        str(worktree.ahead),
        str(worktree.behind),
        worktree.checks,
        worktree.outcome.state if worktree.outcome else place,
    )


def _describe_default_branch(found: Overview) -> str:
    if found.default_tip is None:
        return f"{found.default_branch} has no commit yet"
    return _describe_tip(found.default_branch, found.default_tip, found.unpushed, found.unpulled)


def _describe_target(target: TargetStatus) -> str:
    if target.tip is None:
        return f"{target.branch} is gone, so nothing can land on it"
    return _describe_tip(target.branch, target.tip, target.unpushed, target.unpulled)


def _describe_tip(branch: str, tip: str, unpushed: int | None, unpulled: int | None) -> str:
    parts = [f"{branch} is at {tip[:10]}"]
    if unpushed:
        parts.append(f"{counted(unpushed, 'commit')} to push")
    if unpulled:
        parts.append(f"{counted(unpulled, 'commit')} to pull")
    return ", ".join(parts)
