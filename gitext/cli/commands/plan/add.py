"""`plan add` makes a plan from the command line alone."""

from __future__ import annotations

import click

from gitext.cli.commands.plan.shared import describe_plan, describe_standing, report_change
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.errors import Refusal
from gitext.plans.approvals import decisions
from gitext.plans.model import MAX_PRIORITY
from gitext.plans.title_only import add_plan


@click.command("add", cls=ReplyCommand)
@click.argument("title")
@click.option("--paths", metavar="GLOB", multiple=True, help="All that it may change. Repeatable.")
@click.option("--after", metavar="[NAME:]ID", multiple=True, help="A plan that must land first. Repeatable.")
@click.option("--reference", "references", metavar="NAME[:REF]", multiple=True, help="A sibling to read. Repeatable.")
@click.option(
    "--priority", metavar="N", type=click.IntRange(-MAX_PRIORITY, MAX_PRIORITY), help="Higher goes first; usually 0."
)
@click.option("--approve", is_flag=True, help="Approve it too. An agent may only while you are away.")
@click.pass_obj
def add(
    session: Session,
    title: str,
    paths: tuple[str, ...],
    after: tuple[str, ...],
    references: tuple[str, ...],
    priority: int | None,
    approve: bool,
) -> Reply:
    """Make a plan from a title, with no file and no boxes."""
    project = session.project
    plan = add_plan(project, title, paths=paths, after=after, priority=priority, references=references)
    added = report_change(plan, "Added")
    if not approve:
        return added
    try:
        decisions.approve(project, [plan], None)
    except Refusal as refusal:
        raise refusal.with_details(f"{plan.id} was added, but not approved.").with_fields(id=plan.id) from None
    standing = decisions.standing_of(project, plan)
    return Reply(
        result=describe_plan(plan) | {"approval": standing},
        text=f"{added.text}\n{describe_standing(plan.id, standing)}",
    )
