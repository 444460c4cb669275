"""`run` runs one of the project's commands, or any program briefly, or lists the commands."""

from __future__ import annotations

import click

from gitext.checks.commands import catalog, foreground
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.errors import UsageError
from gitext.project import registry, untrusted
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.console import spell
from gitext.text import one_line


class RunCommand(ReplyCommand):
    """After `--brief --` with no name, the words are a program's. Click would take the first for the name."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        before = args[: args.index("--")] if "--" in args else []
        is_program = "--brief" in before and all(word.startswith("-") for word in before)
        program = tuple(args[len(before) + 1 :]) if is_program else None
        rest = super().parse_args(ctx, before if is_program else args)
        ctx.params["program"] = program
        return rest


@click.command("run", cls=RunCommand)
@click.option(
    "--brief",
    is_flag=True,
    help="Print only the status and the lines that matter, and keep the full log. With no NAME, run what follows --.",
)
@click.argument("name", required=False)
@click.argument("arguments", nargs=-1, metavar="[-- ARGS]")
@click.pass_obj
def run(
    session: Session, brief: bool, name: str | None, arguments: tuple[str, ...], program: tuple[str, ...] | None
) -> Reply:
    """Run one of the project's commands from its root, or list them."""
    if program is not None:
        return _run_program(session, program)
    known = catalog.read(session.project)
    if name is None:
        return _list_commands(session, known)
    untrusted.refuse(registry.label_of(session.repo.git_dir), "its commands are not run")
    ran = foreground.run(session.project, known.find(name), arguments, logged=brief or session.wants_json)
    in_tail = " ".join(ran.tail.split())
    earlier = [f"- {finding}" for finding in ran.brief.findings if finding not in in_tail]
    lines = [*earlier, ran.tail, f"{_describe_end(ran)}. Full log: {ran.log}"]
    return Reply(result=ran, text="\n".join(filter(None, lines)) if brief else "", status=ran.status)


def _run_program(session: Session, words: tuple[str, ...]) -> Reply:
    if not (words and words[0]):
        raise UsageError("USAGE", "No command follows --.", remediation="git repo run --brief -- COMMAND")
    untrusted.refuse(registry.label_of(session.repo.git_dir), "its commands are not run")
    ran = foreground.run_program(session.project, words)
    sentence = ", with ".join(filter(None, [_describe_end(ran), ran.brief.count]))
    facts = [f"- {fact}" for fact in (*ran.brief.findings, *ran.brief.ending)]
    return Reply(result=ran, text="\n".join([f"{sentence}.", *facts, f"Full log: {ran.log}"]), status=ran.status)


def _describe_end(ran: foreground.Ran) -> str:
    return f"{one_line(ran.name)} exited with status {ran.status} after {ran.seconds:.1f} s"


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
