"""`plan` and `roadmap`, which are the same commands over one kind of document."""

from __future__ import annotations

import os
import sys
from typing import BinaryIO

from gitext import files
from gitext.cli import approvals, plan_journal
from gitext.cli.approvals import id_argument
from gitext.cli.command import INPUT_FILE, Group, Reply, Session, Table, argument, at_least, command, option
from gitext.cli.importing import import_plans
from gitext.errors import GitextError, UsageError
from gitext.git import preferences
from gitext.plans import catalog, model, progress, revisions
from gitext.plans import revisions as shelf
from gitext.plans.approvals import decisions
from gitext.plans.approvals.standing import standings, unknown
from gitext.plans.claims import leases
from gitext.plans.model import Plan
from gitext.plans.save import save_plan
from gitext.plans.templates import TEMPLATES
from gitext.project.config.loading import ConfigError
from gitext.text import shell_word
from gitext.value import as_data

_MAX_READ = (1 << 20) + 1


plan = Group("plan", "Write, review and approve plans. An ID may be a plan's id, serial or name.")


# Both groups share one table of commands.
roadmap = Group("roadmap", "Order several plans as the slices of a roadmap.")
roadmap.commands = plan.commands
plan.add(import_plans, *approvals.PLAN_COMMANDS, plan_journal.note, plan_journal.journal)


def _about_roadmaps(session: Session) -> bool:
    return session.command[0] == roadmap.name


@command("new", plan)
@option("--fast", is_flag=True, help="The short form, which needs no review.")
def new(session: Session, fast: bool) -> Reply:
    """Print a template."""
    full, short = (model.ROADMAP, model.FAST_ROADMAP) if _about_roadmaps(session) else (model.PLAN, model.FAST_PLAN)
    kind = short if fast else full
    return Reply(result={"kind": kind, "text": TEMPLATES[kind]}, text=TEMPLATES[kind].rstrip())


@command("save", plan)
@argument("file", type=INPUT_FILE)
@option("--id", "given", metavar="ID", help="Save it as the next revision of this one.")
@option("--if-revision", metavar="REVISION", help="Refuse if it has changed since this revision.")
@option("--roadmap", "roadmap_id", metavar="ID", help="The roadmap that the plan is a slice of.")
@option("--slice", "slice_number", type=at_least(1), help="Which slice.")
def save(
    session: Session,
    file: BinaryIO,
    given: str | None,
    if_revision: str | None,
    roadmap_id: str | None,
    slice_number: int | None,
) -> Reply:
    """Validate FILE, or - for standard input, and store it."""
    session.refuse_empty({"--id": given, "--if-revision": if_revision, "--roadmap": roadmap_id})
    overrides: dict[str, object] = {"roadmap": roadmap_id, "slice": slice_number}
    saved = save_plan(
        session.project,
        file.read(_MAX_READ),
        plan_id=given,
        revision=if_revision,
        overrides={name: value for name, value in overrides.items() if value},
        roadmap=_about_roadmaps(session),
    )
    return _changed(saved, "Saved")


@command("edit", plan)
@id_argument
def edit(session: Session, given: str) -> Reply:
    """Edit it in git's editor, and save it."""

    project = session.project
    current = shelf.load(project, catalog.resolve(project, given))
    if not (sys.stdin.isatty() or os.environ.get("GIT_EDITOR")):
        by_file = f"git repo plan show {current.id} > plan.md, edit that, then: git repo plan save plan.md"
        raise UsageError("NO_TERMINAL", "There is no terminal for an editor.", remediation=by_file)
    path = project.state("drafts", f"{current.id}-{os.urandom(3).hex()}.md")
    files.write_atomically(path, revisions.editable_text(project, current).encode())
    try:
        preferences.open_editor(project.repo, path)
        saved = save_plan(project, files.read_bytes(path) or b"", plan_id=current.id, revision=current.revision)
    except GitextError as error:
        error.fields["draft"] = path
        error.remediation += f"\nYour text is kept. To save it: git repo plan save {shell_word(path)}"
        raise
    files.remove(path)
    return _changed(saved, "Saved")


@command("show", plan)
@id_argument
@option("--revision", help="An earlier revision, as listed by log.")
def show(session: Session, given: str, revision: str | None) -> Reply:
    """Print it, in a form that can be edited and saved again."""
    project = session.project
    shown = revisions.at(project, catalog.resolve(project, given), revision)
    text = revisions.editable_text(project, shown)
    steps = [{"number": box.number, "done": box.done, "text": box.text} for box in shown.document.boxes]
    try:
        standing = decisions.standing_of(project, shown)
    except ConfigError as broken:
        standing = unknown(project, broken)
    if not session.wants_json:
        session.console.say(approvals.sentence(shown.id, standing))
    extras = {"approval": standing, "reviews": standing.reviews, "steps": steps, "text": text}
    return Reply(result=_described(shown) | extras, text=text.rstrip())


@command("list", plan)
@option("--all", "everything", is_flag=True, help="Include archived ones.")
@option("--status", help="Only those with this status.")
def list_(session: Session, everything: bool, status: str | None) -> Reply:
    """List them."""
    of_roadmaps = _about_roadmaps(session)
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
        stands = dict.fromkeys((summary.id for summary in listed), unknown(session.project, broken))
    if session.wants_json:
        described = [vars(it) | {"approval": stands[it.id].state, "reviews": stands[it.id].reviews} for it in listed]
        return Reply(result={"plans": described})
    rows = [
        (
            str(it.serial),
            it.id,
            "archived" if it.archived else it.status,
            stands[it.id].state + (" (away)" if stands[it.id].delegated else ""),
            str(stands[it.id].reviews),
            f"{it.boxes - it.open_boxes}/{it.boxes}",
            it.title,
        )
        for it in listed
    ]
    return Reply(
        result=None, table=Table(headings=("#", "ID", "STATUS", "APPROVAL", "REVIEWS", "BOXES", "TITLE"), rows=rows)
    )


@command("log", plan)
@id_argument
def log(session: Session, given: str) -> Reply:
    """List its revisions, newest first."""
    revisions = shelf.revisions(session.project, catalog.resolve(session.project, given))
    rows = [(it.revision[:12], it.time, it.actor, it.summary) for it in revisions]
    return Reply(result={"revisions": revisions}, table=Table(headings=("REVISION", "TIME", "BY", "CHANGE"), rows=rows))


@command("tick", plan)
@id_argument
@argument("boxes", metavar="BOX...", nargs=-1, required=True)
@option("--undo", is_flag=True, help="Open the boxes again.")
def tick(session: Session, given: str, boxes: tuple[str, ...], undo: bool) -> Reply:
    """Tick boxes, and all below them. Approvals stay."""
    ticked = progress.tick(session.project, catalog.resolve(session.project, given), boxes, done=not undo)
    leases.renew(session.project, ticked.id)
    summary = catalog.summarise(ticked)
    return Reply(
        result=_described(ticked), text=f"{ticked.id}: {summary.boxes - summary.open_boxes} of {summary.boxes} done."
    )


@command("mistake", plan)
@id_argument
@argument("entry")
def mistake(session: Session, given: str, entry: str) -> Reply:
    """Add an entry to its Previous mistakes. Approvals stay."""
    return _changed(progress.log_mistake(session.project, catalog.resolve(session.project, given), entry), "Added to")


@command("archive", plan)
@id_argument
def archive(session: Session, given: str) -> Reply:
    """Take it out of lists and of next. Nothing is deleted."""
    return _changed(progress.set_archived(session.project, catalog.resolve(session.project, given), True), "Archived")


@command("restore", plan)
@id_argument
def restore(session: Session, given: str) -> Reply:
    """Bring an archived one back."""
    return _changed(progress.set_archived(session.project, catalog.resolve(session.project, given), False), "Restored")


def _described(stored: Plan) -> dict[str, object]:
    return dict(as_data(catalog.summarise(stored)))


def _changed(stored: Plan, verb: str) -> Reply:
    document = stored.document
    text = f"{verb} {document.kind.replace('-', ' ')} {document.front.serial}: {stored.id}"
    return Reply(result=_described(stored), text=text)
