"""Has click parse the arguments, run the command that they name, and print help."""

from __future__ import annotations

import click

import gitext
from gitext.cli import guide
from gitext.cli.catalog import COMMANDS, declared
from gitext.cli.command import Command, Group, Parameter
from gitext.cli.session import Session
from gitext.errors import UsageError


def as_click(declared: Command | Group) -> click.Command:
    if isinstance(declared, Group):
        return click.Group(declared.name, list(map(as_click, declared.commands.values())), help=declared.summary)

    def run(wants_json: bool, **values: object) -> int:
        context = click.get_current_context()
        session: Session = context.obj
        session.wants_json = session.wants_json or wants_json
        session.command, session.stray_words = _words(context), tuple(context.args)
        return declared.run(session, values)

    as_json = click.Option(["--json", "wants_json"], is_flag=True, help="Print one JSON envelope.")
    parameters = [*map(_parameter, declared.parameters), as_json]
    made = click.Command(
        declared.name, callback=run, params=parameters, help=declared.function.__doc__, **declared.settings
    )
    # In a group's list, click would cut the first sentence off at the line's end; this way it wraps.
    made.short_help = made.get_short_help_str(limit=200)
    return made


def _parameter(declared: Parameter) -> click.Parameter:
    settings = dict(declared.settings)
    if takes := settings.get("type"):
        settings["type"] = getattr(click, takes.name)(**takes.settings)
    return (click.Option if declared.is_option else click.Argument)(declared.names, **settings)


def _words(context: click.Context | None) -> tuple[str, ...]:
    """The command's name, after those of its groups."""
    return (*_words(context.parent), context.info_name or "") if context and context.parent else ()


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        found = declared(cmd_name)
        return as_click(found) if found else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing and (meant := guide.nearest(args[0])):
            problem = f"No such command {args[0]!r}. Did you mean {meant!r}?"
            raise UsageError("USAGE", problem, remediation=f"git repo {meant} -h")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        guide.write(formatter)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(gitext.__version__, message="gitext %(version)s")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def program() -> None:
    """Give each change a worktree, and land checked work on the default branch, many branches at a time."""


def run(session: Session, arguments: list[str]) -> int:
    try:
        return program.main(arguments, obj=session, standalone_mode=False) or 0
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.UsageError as error:
        if isinstance(error, click.exceptions.NoArgsIsHelpError) and not session.wants_json:
            error.show()
            return UsageError.exit_status
        session.command = _words(error.ctx)
        raise session.usage_error(error.format_message()) from None
