"""`override` runs one command with the gates lifted."""

from __future__ import annotations

import sys

import click

from gitext.cli.options import refuse_empty_program
from gitext.cli.program import COMMANDS
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.project import override


@click.command("override", cls=ReplyCommand, context_settings={"allow_interspersed_args": False})
@click.option("--reason", required=True, metavar="TEXT", help="Why. It is recorded, and records get pushed.")
@click.argument("words", nargs=-1, required=True, metavar="-- COMMAND", callback=refuse_empty_program)
@click.pass_obj
def run_overridden(session: Session, reason: str, words: tuple[str, ...]) -> Reply:
    """Lift gitext's gates for one command, on record."""
    if words[:2] == ("git", "repo") and words[2:] and words[2] in COMMANDS:
        # The shell function that brings `git repo` back on new git does not reach a child process.
        words = ("git", "ext", *words[2:])
    output = sys.stderr.fileno() if session.wants_json else None
    outcome = override.run(session.project, reason, words, output=output)
    for record in outcome.records:
        # A landing records what it lifted by itself, so a record without a gate does not prove that none was lifted.
        lifted = "" if record.gate == override.NO_GATE else f": it lifted {record.gate}"
        if not session.wants_json:
            session.console.say(f"Recorded the override on {record.subject[:12]}{lifted}.")
    return Reply(result=outcome, status=outcome.status)
