"""The program's entry point: finds the command, and turns every failure into a message and an exit status."""

from __future__ import annotations

import gc
import importlib
import itertools
import os
import sys
from typing import NoReturn

import click

import gitext
from gitext.cli.command import Session
from gitext.console import explained
from gitext.errors import GitextError, UsageError

# Each command's module in this package. Only the one that is called gets imported.
COMMANDS = {
    "away": "approvals",
    "check": "check",
    "ci": "ci",
    "claim": "claim",
    "context": "context",
    "doctor": "install",
    "graph": "graph",
    "handoff": "context",
    "init": "install",
    "lessons": "lessons",
    "lint-message": "messages",
    "next": "claim",
    "override": "override",
    "pickup": "context",
    "plan": "plan",
    "pr": "pr",
    "push": "push",
    "roadmap": "plan",
    "shell-init": "shell",
    "status": "status",
    "sync": "sync",
    "undo": "landing",
    "uninstall": "install",
    "verdict": "verify",
    "verify": "verify",
    "worktree": "worktree",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"gitext.cli.{COMMANDS[cmd_name]}")
        found: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return found


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(gitext.__version__, message="gitext %(version)s")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def program() -> None:
    """Give each change a worktree, and land checked work on the default branch, many branches at a time."""


def main() -> NoReturn:
    # A command is over in moments, and both collecting cycles and tearing down modules would be a tenth of them.
    gc.disable()
    status = _run(sys.argv[1:])
    try:
        sys.stdout.flush()
    finally:
        os._exit(status)


def _run(arguments: list[str]) -> int:
    session = Session(wants_json="--json" in itertools.takewhile(lambda word: word != "--", arguments))
    try:
        return program.main(arguments, obj=session, standalone_mode=False) or 0
    except BrokenPipeError:
        return 1
    except (Exception, KeyboardInterrupt) as exception:
        if isinstance(exception, click.exceptions.NoArgsIsHelpError) and not session.wants_json:
            exception.show()
            return UsageError.exit_status
        error = _translated(exception)
        session.show_error(error)
        return error.exit_status


def _translated(exception: BaseException) -> GitextError:
    if isinstance(exception, click.Abort):
        return explained(KeyboardInterrupt())
    if isinstance(exception, click.UsageError):
        # `git NAME --help` opens the man page, so the hint uses -h.
        words = exception.ctx.command_path.split()[1:] if exception.ctx else []
        return UsageError("USAGE", exception.format_message(), remediation=" ".join(["git repo", *words, "-h"]))
    return explained(exception)
