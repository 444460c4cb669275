"""`plan import` reads other tools' plans, as `lessons import` does too."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.plans.importing import run

paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True))


@click.command("import", cls=ReplyCommand)
@paths_argument
@dry_run_option
@click.pass_obj
def import_plans(session: Session, paths: tuple[str, ...], dry_run: bool) -> Reply:
    """Read plan files or folders of them, such as OpenSpec's, spec-kit's, workerstack's or agency's."""
    return run_import(session, paths, lessons=False, replace=False, dry_run=dry_run)


def run_import(session: Session, paths: tuple[str, ...], *, lessons: bool, replace: bool, dry_run: bool) -> Reply:
    entries = run.run(session.project, paths, lessons=lessons, replace=replace, dry_run=dry_run)
    named = {
        outcome: [entry for entry in entries if entry.outcome == outcome]
        for outcome in ("imported", "unchanged", "skipped")
    }
    lines = [
        f"{entry.path}: {entry.kind} {entry.name}{entry.note and f' ({entry.note})'}" for entry in named["imported"]
    ]
    lines += [f"{entry.path}: skipped, as {entry.note}" for entry in named["skipped"]]
    counts = [len(found) for found in named.values()]
    lines.append(
        f"{'Would import' if dry_run else 'Imported'} {counts[0]}; {counts[1]} already here; {counts[2]} skipped."
    )
    return Reply(result={**named, "dry_run": dry_run}, text="\n".join(lines))
