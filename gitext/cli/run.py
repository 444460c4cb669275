"""`git repo run`."""

from __future__ import annotations

from gitext.cli.command import Reply, Session, Table, argument, command, option
from gitext.commands import catalog, foreground
from gitext.config.loading import CONFIG_PATH
from gitext.console import spell


@command("run")
@option("--brief", is_flag=True, help="Print only the status and the last lines, and keep the full log.")
@argument("name", required=False)
@argument("arguments", nargs=-1, metavar="[-- ARGS]")
def run(session: Session, brief: bool, name: str | None, arguments: tuple[str, ...]) -> Reply:
    """Run one of the project's commands from its root, or list them."""
    known = catalog.read(session.project)
    if name is None:
        return _listed(session, known)
    ran = foreground.run(session.project, known.find(name), arguments, logged=brief or session.wants_json)
    summary = f"{ran.tail}\n{ran.name} exited with status {ran.status} after {ran.seconds:.1f} s. Full log: {ran.log}"
    return Reply(result=ran, text=summary.lstrip("\n") if brief else "", status=ran.status)


def _listed(session: Session, known: catalog.Catalog) -> Reply:
    for note in known.notes:
        session.console.warn(spell(note))
    rows = [(it.name, it.source, it.description) for it in known.commands.values()]
    commands = [{"name": name, "source": source, "description": description} for name, source, description in rows]
    return Reply(
        result={"commands": commands, "notes": known.notes},
        table=Table(headings=("NAME", "FROM", "DESCRIPTION"), rows=rows),
        text="" if rows else f"There are no commands. Add some under [commands] in {CONFIG_PATH}",
    )
