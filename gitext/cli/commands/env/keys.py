"""`env init` and `env key` manage who can open sealed values."""

from __future__ import annotations

import click

from gitext.cli import secret_input
from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.project.console import spell
from gitext.project.sealed import env_file, recipients
from gitext.project.sealed.model import ENV_PATH, SCOPES, STAGES
from gitext.text import counted, shell_word


@click.command("init", cls=ReplyCommand)
@click.pass_obj
def init(session: Session) -> Reply:
    """Make .repo/env.toml and your key. Where the file exists, make a key that a recipient can add."""
    me = recipients.init(session.project)
    lines = [f"Saved your key as {me.new_key_file}. Back it up: nothing can replace it."] if me.new_key_file else []
    if me.is_recipient:
        lines.append(f"{ENV_PATH} is set up, and you read it as {me.name}.")
    else:
        lines.append(spell(f"Ask a recipient to run: git repo env key add {shell_word(me.name)} {me.public_key}"))
    return Reply(result=me, text="\n".join(lines))


@click.command("ls", cls=ReplyCommand)
@click.pass_obj
def list_keys(session: Session) -> Reply:
    """List the recipients."""
    listed = env_file.read(session.project.checkout_root()).recipients
    rows = [(recipient.name, ", ".join(("global", *recipient.scopes)), recipient.key) for recipient in listed]
    return Reply(result={"recipients": listed}, table=Table(headings=("NAME", "SCOPES", "KEY"), rows=rows))


@click.command("import", cls=ReplyCommand, context_settings=secret_input.CONTEXT_SETTINGS)
@click.pass_obj
def import_key(session: Session) -> Reply:
    """Save a recipient's private key, from standard input or a hidden prompt."""
    me = recipients.import_key(session.project, secret_input.read_secret("Private key").encode())
    where = f"is saved as {me.new_key_file}" if me.new_key_file else "was saved already"
    return Reply(result=me, text=f"The key of {me.name} {where}.")


@click.command("add", cls=ReplyCommand)
@click.argument("name")
@click.argument("words", nargs=-1, required=True, metavar="PUBLIC_KEY")
@click.option(
    "--scope",
    "scopes",
    type=click.Choice(SCOPES),
    multiple=True,
    default=("local", "dev"),
    help="A scope that they read besides global; repeat it for more. By default local and dev.",
)
@dry_run_option
@click.pass_obj
def add_key(session: Session, name: str, words: tuple[str, ...], scopes: tuple[str, ...], dry_run: bool) -> Reply:
    """Add an age or SSH public key, or change its scopes, and reseal."""
    change = recipients.add(session.project, name, " ".join(words), scopes, dry_run=dry_run)
    return report_change(change, dry_run, f"{name} {'would read' if dry_run else 'reads'} {join_scopes(scopes)}.")


@click.command("remove", cls=ReplyCommand)
@click.argument("name")
@dry_run_option
@click.pass_obj
def remove_key(session: Session, name: str, dry_run: bool) -> Reply:
    """Remove a recipient, reseal, and list the values to rotate."""
    change = recipients.remove(session.project, name, dry_run=dry_run)
    return report_change(change, dry_run, f"{'Would remove' if dry_run else 'Removed'} {name}.")


@click.command("reseal", cls=ReplyCommand)
@dry_run_option
@click.pass_obj
def reseal(session: Session, dry_run: bool) -> Reply:
    """Reseal the values that a merge left sealed for other recipients than those listed."""
    return report_change(recipients.reseal(session.project, dry_run=dry_run), dry_run)


def join_scopes(scopes: tuple[str, ...]) -> str:
    return ", ".join(["global", *(scope for scope in STAGES if scope in scopes)])


def report_change(change: recipients.RecipientChange, dry_run: bool, *opening: str) -> Reply:
    lines = [*opening, f"{'Would reseal' if dry_run else 'Resealed'} {counted(len(change.resealed), 'value')}."]
    if change.rotate:
        lines.append(
            "The removed key opens these in any commit that was shared. Replace each at its issuer, then set it:"
        )
        lines += [f"  {label}" for label in change.rotate]
    return Reply(result=change, text="\n".join(lines))
