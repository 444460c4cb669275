"""`git repo override`."""

from __future__ import annotations

import sys

from gitext.cli.catalog import COMMANDS
from gitext.cli.command import Reply, Session, argument, command, option
from gitext.project import override as overrides


@command("override", context_settings={"allow_interspersed_args": False})
@option("--reason", required=True, metavar="TEXT", help="Why. It is recorded, and records get pushed.")
@argument("words", nargs=-1, required=True, metavar="-- COMMAND")
def override(session: Session, reason: str, words: tuple[str, ...]) -> Reply:
    """Lift gitext's gates for one command, on record."""
    if words[:2] == ("git", "repo") and words[2:] and words[2] in COMMANDS:
        # The shell function that brings `git repo` back on new git does not reach a child process.
        words = ("git", "ext", *words[2:])
    output = sys.stderr.fileno() if session.wants_json else None
    outcome = overrides.run(session.project, reason, words, output=output)
    for record in outcome.records:
        lifted = "no gate needed lifting" if record.gate == overrides.NO_GATE else f"it lifted {record.gate}"
        if not session.wants_json:
            session.console.say(f"Recorded the override on {record.subject[:12]}: {lifted}.")
    return Reply(result=outcome, status=outcome.status)
