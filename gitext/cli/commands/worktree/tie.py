"""`worktree tie` links a worktree to the plan that its work must keep to."""

from __future__ import annotations

import click

from gitext.cli.commands.worktree.list import describe_worktree
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.errors import UsageError
from gitext.project import registry
from gitext.workflow.worktrees import plan_link

plan_option = click.option("--plan", metavar="ID", help="The plan that its work must keep to.")
phase_option = click.option(
    "--phase",
    "--slice",
    type=click.IntRange(min=0),
    metavar="N",
    help="Only this phase of the plan, or slice of the roadmap.",
)


@click.command("tie", cls=ReplyCommand)
@click.argument("name", required=False)
@plan_option
@phase_option
@click.option("--none", "untie", is_flag=True, help="Tie it to no plan.")
@click.pass_obj
def tie(session: Session, name: str | None, plan: str | None, phase: int | None, untie: bool) -> Reply:
    """Tie a worktree that exists, by default this one, to a plan."""
    if untie == bool(plan):
        raise UsageError("USAGE", "Give either --plan or --none.", remediation="git repo worktree tie --plan ID")
    tied = plan_link.tie_to_plan(session.project, name and registry.resolve_name(session.project, name), plan, phase)
    return Reply(
        result=describe_worktree(tied) | {"phase": tied.label.phase},
        text=f"{tied.name} is tied to {tied.label.plan or 'no plan'}.",
    )
