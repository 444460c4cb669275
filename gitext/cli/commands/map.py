"""`map` outlines the repository."""

from __future__ import annotations

import os

import click

from gitext import files
from gitext.agents.outline import repository_map
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.errors import UsageError
from gitext.project.console import spell


@click.command("map", cls=ReplyCommand)
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option(
    "--limit",
    metavar="BYTES",
    type=click.IntRange(min=repository_map.MIN_BUDGET),
    default=repository_map.DEFAULT_BUDGET,
    show_default=True,
    help="The most to print.",
)
@click.pass_obj
def map_repository(session: Session, paths: tuple[str, ...], limit: int) -> Reply:
    """Outline the repository, or some of its paths: folders, files and the most used definitions."""
    project = session.project
    root = project.repo.root
    found = repository_map.repository_map(
        project, limit, [_path_from_root(root or os.getcwd(), path) for path in paths]
    )
    heading, line_break, rest = found.text.partition("\n")
    text = spell(heading) + line_break + rest
    return Reply(result=found.replace(text=text), text=text)


def _path_from_root(root: str, path: str) -> str:
    place = os.path.realpath(path)
    if not files.is_within(place, root):
        raise UsageError("PATH_OUTSIDE", f"{path} is outside this worktree.", remediation="git repo map")
    return place[len(root) :].lstrip("/")
