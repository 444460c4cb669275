"""Commands all over the program share these options, and these checks of a value."""

from __future__ import annotations

import click

all_repos_option = click.option("--all-repos", is_flag=True, help="Cover the repositories under [repos] too.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")


def refuse_empty(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    """Refuses an empty value. An unset shell variable gives one, which must not pass for a value that was left out."""
    if value == "":
        name = parameter.opts[0] if isinstance(parameter, click.Option) else parameter.human_readable_name.strip("[]")
        context.fail(f"{name} was given an empty value.")
    return value


def refuse_empty_program(
    context: click.Context, _parameter: click.Parameter, words: tuple[str, ...]
) -> tuple[str, ...]:
    """Refuses a command whose first word is empty. Its arguments may be."""
    if words[:1] == ("",):
        context.fail("The command after -- is empty.")
    return words
