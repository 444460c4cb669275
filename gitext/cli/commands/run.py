"""`run` runs one of the project's commands, or lists them."""

from __future__ import annotations

import click

from gitext.checks.commands import catalog, foreground
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.project import registry, untrusted
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.console import spell


@click.command("run", cls=ReplyCommand)
@click.option("--brief", is_flag=True, help="Print only the status and the last lines, and keep the full log.")
@click.argument("name", required=False)
@click.argument("arguments", nargs=-1, metavar="[-- ARGS]")
@click.pass_obj
def run(session: Session, brief: bool, name: str | None, arguments: tuple[str, ...]) -> Reply:
    """Run one of the project's commands from its root, or list them."""
    known = catalog.read(session.project)
    if name is None:
        return _list_commands(session, known)
    untrusted.refuse(registry.label_of(session.repo.git_dir), "its commands are not run")
    ran = foreground.run(session.project, known.find(name), arguments, logged=brief or session.wants_json)
    summary = f"{ran.tail}\n{ran.name} exited with status {ran.status} after {ran.seconds:.1f} s. Full log: {ran.log}"
    return Reply(result=ran, text=summary.lstrip("\n") if brief else "", status=ran.status)


def _list_commands(session: Session, known: catalog.Catalog) -> Reply:
    for note in known.notes:
        session.console.warn(spell(note))
    rows = [(command.name, command.source, command.description) for command in known.commands.values()]
    commands = [{"name": name, "source": source, "description": description} for name, source, description in rows]
    return Reply(
        result={"commands": commands, "notes": known.notes},
        table=Table(headings=("NAME", "FROM", "DESCRIPTION"), rows=rows),
        text="" if rows else f"There are no commands. Add some under [commands] in {CONFIG_PATH}",
    )
