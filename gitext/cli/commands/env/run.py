"""`env run` runs a command with a scope's values in its environment."""

from __future__ import annotations

import os
import signal
import subprocess
import sys

import click

from gitext.cli.commands.env.values import scope_to_read_option
from gitext.cli.options import refuse_empty_program
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.git import objects
from gitext.project import foreground
from gitext.project.sealed import cipher, env_file


@click.command("run", cls=ReplyCommand, context_settings={"allow_interspersed_args": False})
@scope_to_read_option
@click.argument("words", nargs=-1, required=True, metavar="-- COMMAND", callback=refuse_empty_program)
@click.pass_obj
def run(session: Session, scope: str, words: tuple[str, ...]) -> Reply:
    """Run a command with a scope's values in its environment, and pass its status on."""
    environment = cipher.child_environment(env_file.read(session.project.checkout_root()), scope)
    try:
        if session.wants_json:
            status = foreground.wait(subprocess.Popen(words, env=environment, stdout=sys.stderr))
            return Reply(result={"status": status}, status=status)

        # Python ignores these, and a program that takes its place would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        objects.close_readers()
        os.execvpe(words[0], words, environment)
    except OSError as error:
        raise foreground.not_run(words[0], error) from None
