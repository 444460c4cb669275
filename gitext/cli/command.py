"""How a command is declared."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click

from gitext.cli.session import Reply, Session, Table

__all__ = ["Reply", "Session", "Table", "command", "dry_run_option"]


def command(
    name: str, group: click.Group | None = None, **settings: Any
) -> Callable[[Callable[..., Reply]], click.Command]:
    """Makes a command of a function that takes the Session and click's parameters, and returns a Reply."""

    def decorate(function: Callable[..., Reply]) -> click.Command:
        @functools.wraps(function)
        def run(**parameters: object) -> int:
            session: Session = click.get_current_context().obj
            session.wants_json = bool(parameters.pop("wants_json")) or session.wants_json
            reply = function(session, **parameters)
            session.show(reply)
            return reply.status

        made: click.Command = click.command(name, **settings)(run)
        # In a group's list, click would cut the first sentence off at the line's end; this way it wraps.
        made.short_help = made.short_help or made.get_short_help_str(limit=200)
        made.params.append(click.Option(["--json", "wants_json"], is_flag=True, help="Print one JSON envelope."))
        if group:
            group.add_command(made)
        return made

    return decorate


dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
