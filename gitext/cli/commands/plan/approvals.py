"""These `plan` commands record and show reviews and approvals."""

from __future__ import annotations

import click

from gitext.cli.commands.plan.shared import describe_standing, id_argument
from gitext.cli.options import refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.plans import catalog, revisions
from gitext.plans.approvals import completion, decisions, delegations, tally
from gitext.plans.model import Plan

note_option = click.option("--note", "-m", metavar="TEXT", help="A remark, which is shared with the record.")


@click.command("review", cls=ReplyCommand)
@id_argument
@note_option
@click.pass_obj
def review(session: Session, given: str, note: str | None) -> Reply:
    """Record that you reviewed it. An agent may."""
    plan = _load_plan(session, given)
    decisions.review(session.project, plan, note)
    return _report_standing(session, plan)


@click.command("approve", cls=ReplyCommand)
@click.argument("given", metavar="ID...", nargs=-1, required=True)
@note_option
@click.option(
    "--if-revision",
    metavar="REVISION",
    callback=refuse_empty,
    help="Refuse if its scope has changed since this revision.",
)
@click.option("--withdraw", is_flag=True, help="Take your approval back.")
@click.pass_obj
def approve(
    session: Session, given: tuple[str, ...], note: str | None, if_revision: str | None, withdraw: bool
) -> Reply:
    """Approve the scope of each as it is now. An agent may only while you are away."""
    if if_revision and len(given) > 1:
        raise session.usage_error("A revision is one plan's, so --if-revision takes one ID.")
    named = (_load_plan(session, each) for each in given)
    plans = list({plan.id: plan for plan in named}.values())
    if withdraw:
        decisions.withdraw(session.project, plans, note)
    else:
        decisions.approve(session.project, plans, note, if_revision)
    replies = [_report_standing(session, plan) for plan in plans]
    if len(given) == 1:
        return replies[0]
    return Reply(result={"plans": [reply.result for reply in replies]}, text="\n".join(reply.text for reply in replies))


@click.command("approvals", cls=ReplyCommand)
@id_argument
@click.pass_obj
def approvals(session: Session, given: str) -> Reply:
    """List its reviews and approvals, oldest first."""
    project, plan = session.project, _load_plan(session, given)
    records = tally.records_of(project, plan.id)
    until = {
        record.id: f", away until {delegations.format_time(record.until)}"
        for record in delegations.read_delegations(project)
    }
    rows = [
        (
            delegations.format_time(record.time),
            getattr(record, "decision", record.kind),
            record.actor + (f" via {record.via}" if record.via else "") + until.get(getattr(record, "away", ""), ""),
            record.revision[:12] + ("" if record.subject == plan.scope else " (edited since)"),
            record.note or "",
        )
        for record in records
    ]
    standing = decisions.standing_of(project, plan)
    return Reply(
        result={"id": plan.id, "approval": standing, "records": records},
        table=Table(headings=("TIME", "WHAT", "BY", "REVISION", "NOTE"), rows=rows),
        text=describe_standing(plan.id, standing),
    )


@click.command("diff", cls=ReplyCommand)
@id_argument
@click.argument("old", required=False)
@click.argument("new", required=False)
@click.pass_obj
def diff(session: Session, given: str, old: str | None, new: str | None) -> Reply:
    """Show how its scope has changed since its last approval, or between the revisions OLD and NEW."""
    if old and new is None and ".." in old:
        old, _, new = old.partition("..")
    found = decisions.diff_scopes(session.project, _load_plan(session, given).id, old or None, new or None)
    since = found.old[:12] if found.since == "revision" else f"its {found.since}"
    return Reply(result=found, text=found.diff or f"The scope of {found.plan} has not changed since {since}.")


@click.command("done", cls=ReplyCommand)
@id_argument
@click.option("--phase", "--slice", type=click.IntRange(min=0), metavar="N", help="Only this phase or slice.")
@click.pass_obj
def done(session: Session, given: str, phase: int | None) -> Reply:
    """Mark it done when its work reached the default branch in phases, or without finish."""
    plan = completion.declare_done(session.project, _load_plan(session, given), phase)
    status = plan.document.front.status
    return Reply(result={"id": plan.id, "status": status}, text=f"{plan.id} is {status}.")


def _load_plan(session: Session, given: str) -> Plan:
    return revisions.load(session.project, catalog.resolve(session.project, given))


def _report_standing(session: Session, plan: Plan) -> Reply:
    standing = decisions.standing_of(session.project, plan)
    result = {"id": plan.id, "revision": plan.revision, "scope": plan.scope, "approval": standing}
    return Reply(result=result | {"reviews": standing.reviews}, text=describe_standing(plan.id, standing))
