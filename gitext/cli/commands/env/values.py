"""These `env` commands read and write values."""

from __future__ import annotations

import sys
from typing import BinaryIO

import click

from gitext.cli import secret_input
from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.errors import UsageError
from gitext.project.sealed import cipher, dotenv_files, env_file, formats, values
from gitext.project.sealed.model import ENV_PATH, SCOPE_VARIABLE, SCOPES, EnvEntry, EnvFile, bad_name, is_name
from gitext.text import counted, printable

scope_to_write_option = click.option("--scope", type=click.Choice(SCOPES), required=True, help="The scope to change.")
scope_to_read_option = click.option(
    "--scope",
    type=click.Choice(SCOPES),
    default="local",
    envvar=SCOPE_VARIABLE,
    help=f"The scope to read, with global under it. By default {SCOPE_VARIABLE}, else local.",
)


@click.command("set", cls=ReplyCommand, context_settings=secret_input.CONTEXT_SETTINGS)
@click.argument("name", metavar="KEY")
@scope_to_write_option
@click.option("--plain", is_flag=True, help="Store it unsealed, unless it looks like a credential.")
@click.option("--not-secret", is_flag=True, help="Store it unsealed, and mark it as no credential whatever its looks.")
@click.pass_obj
def set_value(session: Session, name: str, scope: str, plain: bool, not_secret: bool) -> Reply:
    """Seal a value that comes from standard input or a hidden prompt."""
    if not is_name(name):
        raise bad_name()
    _read_env_file(session)
    value = secret_input.read_secret(f"Value of {name}")
    value = value.removesuffix("\r\n" if value.endswith("\r\n") else "\n")
    entry = values.set_value(session.project, scope, name, value, plain=plain, public=not_secret)
    return Reply(result=_describe_entry(entry), text=f"Wrote {entry.label} ({_name_kind(entry)}) in {ENV_PATH}.")


@click.command("get", cls=ReplyCommand)
@click.argument("name", metavar="KEY")
@scope_to_read_option
@click.option("--reveal", is_flag=True, help="Print the value itself.")
@click.pass_obj
def get(session: Session, name: str, scope: str, reveal: bool) -> Reply:
    """Print a value, masked."""
    file = _read_env_file(session)
    entry = file.find(scope, name)
    value = cipher.Opener(file).value(entry)
    shown = value if reveal else values.mask(value)
    return _print_verbatim(session, _describe_entry(entry) | {"value": shown}, f"{shown}\n")


@click.command("ls", cls=ReplyCommand)
@click.option("--scope", type=click.Choice(SCOPES), help="List only what this scope sees.")
@click.pass_obj
def ls(session: Session, scope: str | None) -> Reply:
    """List the names. It needs no key."""
    file = _read_env_file(session)
    entries = sorted(file.view(scope).values() if scope else file.entries, key=lambda entry: entry.name)
    table = Table(
        headings=("KEY", "SCOPE", "KIND"), rows=[(entry.name, entry.scope, _name_kind(entry)) for entry in entries]
    )
    return Reply(
        result={"values": list(map(_describe_entry, entries))}, table=table, text="" if entries else "No values."
    )


@click.command("rm", cls=ReplyCommand)
@click.argument("name", metavar="KEY")
@scope_to_write_option
@dry_run_option
@click.pass_obj
def rm(session: Session, name: str, scope: str, dry_run: bool) -> Reply:
    """Remove a value from one scope."""
    entry = values.remove_value(session.project, scope, name, dry_run=dry_run)
    return Reply(result=_describe_entry(entry), text=f"{'Would remove' if dry_run else 'Removed'} {entry.label}.")


@click.command("export", cls=ReplyCommand)
@scope_to_read_option
@click.option("--format", "form", type=click.Choice(["dotenv", "shell", "json"]), default="dotenv", help="The syntax.")
@click.pass_obj
def export(session: Session, scope: str, form: str) -> Reply:
    """Print a scope's values, unmasked, for another program to read."""
    opened = cipher.Opener(_read_env_file(session)).values(scope)
    return _print_verbatim(session, {"values": opened}, "" if session.wants_json else formats.export(opened, form))


@click.command("import", cls=ReplyCommand)
@click.argument("source", metavar="[FILE]", type=click.File("rb"), default="-")
@scope_to_write_option
@click.option("--plain", is_flag=True, help="Seal only what looks like a credential.")
@click.option("--replace", is_flag=True, help="Overwrite values that the scope has already.")
@dry_run_option
@click.pass_obj
def import_values(session: Session, source: BinaryIO, scope: str, plain: bool, replace: bool, dry_run: bool) -> Reply:
    """Seal the values of a .env file, or of standard input."""
    if source.isatty():
        raise UsageError("USAGE", "Name the file to import.", remediation=f"git repo env import .env --scope {scope}")
    given = dotenv_files.read_dotenv(secret_input.read_text(source))
    entries = values.import_values(session.project, scope, given, plain=plain, replace=replace, dry_run=dry_run)
    return Reply(
        result={"values": list(map(_describe_entry, entries))},
        table=Table(headings=("KEY", "KIND"), rows=[(entry.name, _name_kind(entry)) for entry in entries]),
        text=f"{'Would import' if dry_run else 'Imported'} {counted(len(entries), 'value')} into {scope}.",
    )


def _read_env_file(session: Session) -> EnvFile:
    return env_file.read(session.project.checkout_root())


def _name_kind(entry: EnvEntry) -> str:
    return "sealed" if entry.is_sealed else "plain"


def _describe_entry(entry: EnvEntry) -> dict[str, str]:
    return {"name": entry.name, "scope": entry.scope, "kind": _name_kind(entry)}


def _print_verbatim(session: Session, result: object, text: str) -> Reply:
    """Writes the very bytes of the text for a program, and the text without escapes for a terminal."""
    if not session.wants_json:
        sys.stdout.buffer.write((printable(text) if sys.stdout.isatty() else text).encode())
    return Reply(result=result)
