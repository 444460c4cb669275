"""These `lessons` commands read and write lessons in full."""

from __future__ import annotations

import os

import click

from gitext.cli.commands.lessons.find import tabulate_lessons
from gitext.cli.options import dry_run_option, refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.plans.lessons import documents, edits, store
from gitext.plans.lessons.model import Lesson, LessonText
from gitext.text import counted
from gitext.value import as_data

slug_argument = click.argument("slug")


@click.command("add", cls=ReplyCommand)
@slug_argument
@click.option("--title", required=True, help="The rule, in up to 72 characters.")
@click.option("--paths", metavar="GLOB", multiple=True, required=True, help="From the repository's root. Repeatable.")
@click.option("--mistake", required=True, help="What went wrong, in up to 280 characters.")
@click.option("--fix", required=True, help="What to do instead, in up to 360 characters.")
@click.option("--evidence", multiple=True, help="Where it happened, such as a plan or a commit.")
@click.option("--replace", is_flag=True, help="Change the text of an existing lesson. Its hits stay.")
@click.pass_obj
def add(
    session: Session,
    slug: str,
    title: str,
    paths: tuple[str, ...],
    mistake: str,
    fix: str,
    evidence: tuple[str, ...],
    replace: bool,
) -> Reply:
    """Write a lesson."""
    text = LessonText(title=title, paths=paths, mistake=mistake, fix=fix)
    lesson = edits.add(session.project, slug, text, evidence=evidence, replace=replace)
    return Reply(result=_describe_lesson(lesson), text=f"Saved the lesson {slug}.")


@click.command("show", cls=ReplyCommand)
@slug_argument
@click.pass_obj
def show(session: Session, slug: str) -> Reply:
    """Print a lesson in full."""
    lesson = store.find(session.project, slug)
    return Reply(result=_describe_lesson(lesson), text=documents.to_markdown(lesson).rstrip())


@click.command("search", cls=ReplyCommand)
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@click.pass_obj
def search(session: Session, words: tuple[str, ...]) -> Reply:
    """List the lessons that hold every word."""
    return tabulate_lessons(
        session.project, {lesson.slug for lesson in store.search(session.project, " ".join(words).split())}
    )


@click.command("hit", cls=ReplyCommand)
@slug_argument
@click.option("--evidence", required=True, help="Where it happened again. The same evidence counts once.")
@click.pass_obj
def hit(session: Session, slug: str, evidence: str) -> Reply:
    """Count a repeat of the mistake."""
    is_new = edits.hit(session.project, slug, evidence)
    lesson = store.find(session.project, slug)
    text = f"{'' if is_new else 'That was counted before. '}{slug} has {counted(lesson.hits, 'hit')}."
    return Reply(result=_describe_lesson(lesson) | {"counted": is_new}, text=text)


@click.command("rm", cls=ReplyCommand)
@slug_argument
@dry_run_option
@click.pass_obj
def remove(session: Session, slug: str, dry_run: bool) -> Reply:
    """Remove a lesson, here and by sync in every clone. Its text stays in the ref's history."""
    lesson = store.find(session.project, slug)
    if not dry_run:
        edits.remove(session.project, slug)
    text = f"{'Would remove' if dry_run else 'Removed'} the lesson {slug}."
    return Reply(result=_describe_lesson(lesson) | {"dry_run": dry_run}, text=text)


@click.command("export", cls=ReplyCommand)
@click.argument("folder", type=click.Path(file_okay=False), required=False, callback=refuse_empty)
@click.option("--force", is_flag=True, help="Overwrite files whose text differs from the stored lesson's.")
@dry_run_option
@click.pass_obj
def export(session: Session, folder: str | None, force: bool, dry_run: bool) -> Reply:
    """Write each lesson to FOLDER/SLUG.md, by default in .repo/lessons."""
    folder = folder or os.path.join(session.project.repo.root or ".", ".repo", "lessons")
    written = documents.export(session.project, folder, force=force, dry_run=dry_run)
    text = f"{'Would write' if dry_run else 'Wrote'} {counted(len(written), 'file')} in {folder}"
    return Reply(result={"files": written, "dry_run": dry_run}, text=text)


def _describe_lesson(lesson: Lesson) -> dict[str, object]:
    fields = as_data(lesson)
    return {"slug": lesson.slug, **fields.pop("text"), **fields}
