"""`away` lets agents approve plans for a person for a while."""

from __future__ import annotations

import click

from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.errors import UsageError
from gitext.plans.approvals import away, delegations
from gitext.project.console import spell


@click.command("away", cls=ReplyCommand)
@click.argument("duration", required=False)
@click.option("--reason", metavar="TEXT", help="Why, for those who read the record.")
@click.option("--end", is_flag=True, help="End it now. The approvals that were given stay.")
@click.pass_obj
def manage_away(session: Session, duration: str | None, reason: str | None, end: bool) -> Reply:
    """Let your agents approve plans for you for a DURATION such as 8h. Without one, say whether they may."""
    project = session.project
    if end and duration:
        raise UsageError("USAGE", "--end takes no duration.", remediation="git repo away --end")
    if end:
        away.end(project)
    record = delegations.current(project) if duration is None else away.begin(project, duration, reason)
    if record is None:
        return Reply(result={"away": False, "until": None}, text=f"No agent may approve for {project.actor}.")
    if not project.gate_config().plans.away:
        project.listener.warn("away is off under [plans], so no agent's approval will count here.")
    text = f"Agents may approve for {record.actor} until {delegations.format_time(record.until)}."
    return Reply(
        result={"away": True, "until": record.until, "id": record.id},
        text=text + spell(" To end that: git repo away --end"),
    )
