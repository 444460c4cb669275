"""`env check` audits the file of values."""

from __future__ import annotations

import click

from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.project.sealed import audit, env_file
from gitext.project.sealed.model import ENV_PATH


@click.command("check", cls=ReplyCommand)
@click.pass_obj
def check(session: Session) -> Reply:
    """Refuse plain credentials, names that one scope lacks, and values sealed for the wrong keys."""
    audit.require_sound(env_file.read(session.project.checkout_root()))
    return Reply(result={"faults": []}, text=f"{ENV_PATH} is sound.")
