"""`plan new`, `plan save` and `plan edit` write a plan's text."""

from __future__ import annotations

import os
import sys
from typing import BinaryIO

import click

from gitext.cli.commands.plan.shared import id_argument, is_about_roadmaps, report_change
from gitext.cli.options import refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.errors import UsageError
from gitext.plans import catalog, model, revisions
from gitext.plans.editor import edit_in_editor
from gitext.plans.save import save_plan
from gitext.plans.templates import TEMPLATES

_MAX_READ = (1 << 20) + 1


@click.command("new", cls=ReplyCommand)
@click.option("--fast", is_flag=True, help="The short form, which needs no review.")
@click.pass_obj
def new(session: Session, fast: bool) -> Reply:
    """Print a template."""
    full, short = (model.ROADMAP, model.FAST_ROADMAP) if is_about_roadmaps(session) else (model.PLAN, model.FAST_PLAN)
    kind = short if fast else full
    return Reply(result={"kind": kind, "text": TEMPLATES[kind]}, text=TEMPLATES[kind].rstrip())


@click.command("save", cls=ReplyCommand)
@click.argument("file", type=click.File("rb"))
@click.option("--id", "given", metavar="ID", callback=refuse_empty, help="Save it as the next revision of this one.")
@click.option(
    "--if-revision", metavar="REVISION", callback=refuse_empty, help="Refuse if it has changed since this revision."
)
@click.option(
    "--roadmap", "roadmap_id", metavar="ID", callback=refuse_empty, help="The roadmap that the plan is a slice of."
)
@click.option("--slice", "slice_number", type=click.IntRange(min=0), help="Which slice.")
@click.pass_obj
def save(
    session: Session,
    file: BinaryIO,
    given: str | None,
    if_revision: str | None,
    roadmap_id: str | None,
    slice_number: int | None,
) -> Reply:
    """Validate FILE, or - for standard input, and store it."""
    overrides: dict[str, object] = {"roadmap": roadmap_id, "slice": slice_number}
    saved = save_plan(
        session.project,
        file.read(_MAX_READ),
        plan_id=given,
        revision=if_revision,
        overrides={name: value for name, value in overrides.items() if value is not None},
        roadmap=is_about_roadmaps(session),
        path=file.name if os.path.isfile(file.name) else None,
    )
    return report_change(saved, "Saved")


@click.command("edit", cls=ReplyCommand)
@id_argument
@click.pass_obj
def edit(session: Session, given: str) -> Reply:
    """Edit it in git's editor, and save it."""
    project = session.project
    current = revisions.load(project, catalog.resolve(project, given))
    if not (sys.stdin.isatty() or os.environ.get("GIT_EDITOR")):
        # An agent may write no file in the main checkout.
        advice = f"Run git repo plan show {current.id}, then give the edited text as input to: git repo plan save -"
        raise UsageError("NO_TERMINAL", "There is no terminal for an editor.", remediation=advice)
    return report_change(edit_in_editor(project, current), "Saved")
