"""`env key ci` makes a key for CI, and stores it as a secret on the forge."""

from __future__ import annotations

import click

from gitext.cli.commands.env.keys import join_scopes, report_change
from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.forge.remote_forge import require_forge
from gitext.project.sealed import recipients
from gitext.project.sealed.model import KEY_VARIABLE, SCOPES


@click.command("ci", cls=ReplyCommand)
@click.option(
    "--scope",
    "scopes",
    type=click.Choice(SCOPES),
    multiple=True,
    default=("dev",),
    help="A scope that CI reads besides global; repeat it for more. By default dev.",
)
@dry_run_option
@click.pass_obj
def add_ci_key(session: Session, scopes: tuple[str, ...], dry_run: bool) -> Reply:
    """Give CI a key of its own, as the forge's secret GITEXT_ENV_KEY."""
    project = session.project
    forge = require_forge(project, project.gate_config())
    change = recipients.add_ci(project, scopes, lambda secret: forge.set_secret(KEY_VARIABLE, secret), dry_run=dry_run)
    verb = "Would set" if dry_run else "Set"
    done = f"{verb} {KEY_VARIABLE} on {forge.api.host} to a new key for {join_scopes(scopes)}."
    return report_change(change, dry_run, done)
