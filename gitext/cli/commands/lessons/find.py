"""`lessons list` and `lessons match` answer from the index of lessons."""

from __future__ import annotations

import os

import click

from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.errors import UsageError
from gitext.plans.lessons import index, matches
from gitext.project.project import Project
from gitext.text import counted


@click.command("list", cls=ReplyCommand)
@click.pass_obj
def list_lessons(session: Session) -> Reply:
    """List the lessons, most hits first."""
    return tabulate_lessons(session.project, None)


@click.command("match", cls=ReplyCommand)
@click.argument("given", metavar="FILE...", nargs=-1, required=True)
@click.pass_obj
def match(session: Session, given: tuple[str, ...]) -> Reply:
    """Print the lessons for these files, most hits first and ten at most."""
    project = session.project
    paths = [_path_from_root(project, path) for path in given]
    found = matches.for_files(project, paths)
    blocks = [
        f"{lesson.slug} ({counted(lesson.hits, 'hit')}): {lesson.title}\n"
        f"  Mistake: {lesson.mistake}\n  Fix: {lesson.fix}"
        for lesson in found
    ]
    return Reply(result={"lessons": found}, text="\n".join(blocks))


def _path_from_root(project: Project, given: str) -> str:
    """Turns a path from the current folder into one from the root of the worktree that holds it."""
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


def tabulate_lessons(project: Project, slugs: set[str] | None) -> Reply:
    """Lists the lessons with these slugs, or all of them if `slugs` is None."""
    found = [index.match_of(row) for row in index.rows(project) if slugs is None or row.slug in slugs]
    rows = [(lesson.slug, str(lesson.hits), lesson.title) for lesson in found]
    return Reply(result={"lessons": found}, table=Table(headings=("SLUG", "HITS", "TITLE"), rows=rows))
