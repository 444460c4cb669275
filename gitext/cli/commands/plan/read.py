"""`plan show`, `plan list` and `plan log` print plans and their history."""

from __future__ import annotations

from typing import get_args

import click

from gitext.cli.commands.plan.shared import describe_plan, describe_standing, id_argument, is_about_roadmaps
from gitext.cli.options import refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.plans import catalog, revisions
from gitext.plans.approvals import decisions
from gitext.plans.approvals.standing import standings, warn_unknown
from gitext.plans.model import PlanStatus
from gitext.project.config.loading import ConfigError


@click.command("show", cls=ReplyCommand)
@id_argument
@click.option("--revision", callback=refuse_empty, help="An earlier revision, as listed by log.")
@click.pass_obj
def show(session: Session, given: str, revision: str | None) -> Reply:
    """Print it, in a form that can be edited and saved again."""
    project = session.project
    shown = revisions.load_by_prefix(project, catalog.resolve(project, given), revision)
    text = revisions.editable_text(project, shown)
    steps = [{"number": box.number, "done": box.done, "text": box.text} for box in shown.document.boxes]
    try:
        standing = decisions.standing_of(project, shown)
    except ConfigError as broken:
        standing = warn_unknown(project, broken)
    if not session.wants_json:
        session.console.say(describe_standing(shown.id, standing))
    extras = {"approval": standing, "reviews": standing.reviews, "steps": steps, "text": text}
    return Reply(result=describe_plan(shown) | extras, text=text.rstrip())


@click.command("list", cls=ReplyCommand)
@click.option("--all", "everything", is_flag=True, help="Include archived ones.")
@click.option("--status", type=click.Choice(get_args(PlanStatus)), help="Only those with this status.")
@click.pass_obj
def list_plans(session: Session, everything: bool, status: str | None) -> Reply:
    """List them."""
    of_roadmaps = is_about_roadmaps(session)
    listed = [
        summary
        for summary in catalog.Catalog(session.project).plans.values()
        if summary.is_roadmap == of_roadmaps
        and (everything or not summary.archived)
        and status in (None, summary.status)
    ]
    try:
        stands = standings(session.project, listed, session.project.gate_config())
    except ConfigError as broken:
        stands = dict.fromkeys((summary.id for summary in listed), warn_unknown(session.project, broken))
    if session.wants_json:
        described = [
            vars(summary) | {"approval": stands[summary.id].state, "reviews": stands[summary.id].reviews}
            for summary in listed
        ]
        return Reply(result={"plans": described})
    rows = [
        (
            str(summary.serial),
            summary.id,
            "archived" if summary.archived else summary.status,
            stands[summary.id].state + (" (away)" if stands[summary.id].delegated else ""),
            str(stands[summary.id].reviews),
            f"{summary.boxes - summary.open_boxes}/{summary.boxes}",
            summary.title,
        )
        for summary in listed
    ]
    return Reply(
        result=None, table=Table(headings=("#", "ID", "STATUS", "APPROVAL", "REVIEWS", "BOXES", "TITLE"), rows=rows)
    )


@click.command("log", cls=ReplyCommand)
@id_argument
@click.pass_obj
def log(session: Session, given: str) -> Reply:
    """List its revisions, newest first."""
    history = revisions.list_revisions(session.project, catalog.resolve(session.project, given))
    rows = [(entry.revision[:12], entry.time, entry.actor, entry.summary) for entry in history]
    return Reply(result={"revisions": history}, table=Table(headings=("REVISION", "TIME", "BY", "CHANGE"), rows=rows))
