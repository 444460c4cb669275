"""`lessons`."""

from __future__ import annotations

import os

from gitext.cli.command import Group, Reply, Session, Table, argument, command, dry_run_option, option, path
from gitext.cli.importing import imported, paths_argument
from gitext.errors import UsageError
from gitext.plans.lessons import commands, documents, index, matches, review
from gitext.plans.lessons.model import Lesson, Text
from gitext.project.project import Project
from gitext.text import counted
from gitext.value import as_data

slug_argument = argument("slug")


lessons = Group("lessons", "Keep mistakes that would happen again, for whoever next touches the same files.")


@command("add", lessons)
@slug_argument
@option("--title", required=True, help="The rule, in up to 72 characters.")
@option("--paths", metavar="GLOB", multiple=True, required=True, help="From the repository's root. Repeatable.")
@option("--mistake", required=True, help="What went wrong, in up to 280 characters.")
@option("--fix", required=True, help="What to do instead, in up to 360 characters.")
@option("--evidence", multiple=True, help="Where it happened, such as a plan or a commit.")
@option("--replace", is_flag=True, help="Change the text of an existing lesson. Its hits stay.")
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
    text = Text(title=title, paths=paths, mistake=mistake, fix=fix)
    lesson = commands.add(session.project, slug, text, evidence=evidence, replace=replace)
    return Reply(result=_described(lesson), text=f"Saved the lesson {slug}.")


@command("show", lessons)
@slug_argument
def show(session: Session, slug: str) -> Reply:
    """Print a lesson in full."""
    lesson = commands.find(session.project, slug)
    return Reply(result=_described(lesson), text=documents.written(lesson).rstrip())


@command("list", lessons)
def list_(session: Session) -> Reply:
    """List the lessons, most hits first."""
    return _listed(session.project, None)


@command("search", lessons)
@argument("words", metavar="WORD...", nargs=-1, required=True)
def search(session: Session, words: tuple[str, ...]) -> Reply:
    """List the lessons that hold every word."""
    return _listed(session.project, {it.slug for it in commands.search(session.project, " ".join(words).split())})


@command("match", lessons)
@argument("given", metavar="FILE...", nargs=-1, required=True)
def match(session: Session, given: tuple[str, ...]) -> Reply:
    """Print the lessons for these files, most hits first and ten at most."""
    project = session.project
    paths = [_in_repository(project, path) for path in given]
    found = matches.for_files(project, paths)
    blocks = [
        f"{it.slug} ({counted(it.hits, 'hit')}): {it.title}\n  Mistake: {it.mistake}\n  Fix: {it.fix}" for it in found
    ]
    return Reply(result={"lessons": found}, text="\n".join(blocks))


@command("hit", lessons)
@slug_argument
@option("--evidence", required=True, help="Where it happened again. The same evidence counts once.")
def hit(session: Session, slug: str, evidence: str) -> Reply:
    """Count a repeat of the mistake."""
    is_new = commands.hit(session.project, slug, evidence)
    lesson = commands.find(session.project, slug)
    text = f"{'' if is_new else 'That was counted before. '}{slug} has {counted(lesson.hits, 'hit')}."
    return Reply(result=_described(lesson) | {"counted": is_new}, text=text)


@command("rm", lessons)
@slug_argument
@dry_run_option
def remove(session: Session, slug: str, dry_run: bool) -> Reply:
    """Remove a lesson, here and by sync in every clone. Its text stays in the ref's history."""
    lesson = commands.find(session.project, slug)
    if not dry_run:
        commands.remove(session.project, slug)
    text = f"{'Would remove' if dry_run else 'Removed'} the lesson {slug}."
    return Reply(result=_described(lesson) | {"dry_run": dry_run}, text=text)


@command("check", lessons)
def check(session: Session) -> Reply:
    """Name globs that match no file (exit 1), and lessons that should become a check."""
    findings = review.check(session.project)
    return Reply(
        result={"findings": findings},
        text="\n".join(f"{it.slug}: {it.problem}" for it in findings) or "No lesson needs attention.",
        status=int(any(it.kind == "unmatched" for it in findings)),
    )


@command("import", lessons)
@paths_argument
@option("--replace", is_flag=True, help="Take a file's text even if the stored lesson differs or was removed.")
@dry_run_option
def import_(session: Session, paths: tuple[str, ...], replace: bool, dry_run: bool) -> Reply:
    """Read lessons from Markdown files or folders. Plans among them are imported as by plan import."""
    return imported(session, paths, lessons=True, replace=replace, dry_run=dry_run)


@command("export", lessons)
@argument("folder", type=path(file_okay=False), required=False)
@option("--force", is_flag=True, help="Overwrite files whose text differs from the stored lesson's.")
@dry_run_option
def export(session: Session, folder: str | None, force: bool, dry_run: bool) -> Reply:
    """Write each lesson to FOLDER/SLUG.md, by default in .repo/lessons."""
    folder = folder or os.path.join(session.project.repo.root or ".", ".repo", "lessons")
    written = documents.export(session.project, folder, force=force, dry_run=dry_run)
    text = f"{'Would write' if dry_run else 'Wrote'} {counted(len(written), 'file')} in {folder}"
    return Reply(result={"files": written, "dry_run": dry_run}, text=text)


def _in_repository(project: Project, given: str) -> str:
    """A path as git takes it, from the current folder. One in another worktree counts from that worktree's root."""
    root = project.repo.root
    if root is None:
        return given
    folder, name = os.path.split(os.path.abspath(given))
    path = os.path.join(os.path.realpath(folder), name)
    above = path
    while above not in (root, os.sep) and not _is_worktree(project, above):
        above = os.path.dirname(above)
    if above == os.sep != root:
        raise UsageError("PATH_OUTSIDE", f"{given} is outside this repository.", remediation="Name a file inside it.")
    return os.path.relpath(path, above)


def _is_worktree(project: Project, folder: str) -> bool:
    if not os.path.exists(os.path.join(folder, ".git")):
        return False
    git_dir, common_dir = project.repo.at(folder).git_dir, project.repo.common_dir
    return git_dir == common_dir or os.path.dirname(git_dir) == os.path.join(common_dir, "worktrees")


def _listed(project: Project, slugs: set[str] | None) -> Reply:
    found = [index.match_of(row) for row in index.rows(project) if slugs is None or row[0] in slugs]
    rows = [(it.slug, str(it.hits), it.title) for it in found]
    return Reply(result={"lessons": found}, table=Table(headings=("SLUG", "HITS", "TITLE"), rows=rows))


def _described(lesson: Lesson) -> dict[str, object]:
    fields = as_data(lesson)
    return {"slug": lesson.slug, **fields.pop("text"), **fields}
