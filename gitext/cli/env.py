"""`git repo env`."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from typing import BinaryIO

from gitext.cli import env_keys, secret_input
from gitext.cli.command import (
    INPUT_FILE,
    Group,
    Reply,
    Session,
    Table,
    argument,
    choice,
    command,
    dry_run_option,
    option,
)
from gitext.errors import UsageError
from gitext.git import process
from gitext.project import foreground
from gitext.project.console import spell
from gitext.project.sealed import audit, cipher, dotenv_files, env_file, formats, recipients, values
from gitext.project.sealed.model import SCOPES, Entry, EnvFile, bad_name, is_name
from gitext.project.sealed.names import ENV_PATH, SCOPE_VARIABLE
from gitext.text import counted, printable, shell_word

_scope_to_write = option("--scope", type=choice(SCOPES), required=True, help="The scope to change.")
_scope_to_read = option(
    "--scope",
    type=choice(SCOPES),
    default="local",
    envvar=SCOPE_VARIABLE,
    help=f"The scope to read, with global under it. By default {SCOPE_VARIABLE}, else local.",
)


env = Group("env", "Keep environment values in the repository, with secrets sealed.")


env.add(env_keys.key)


@command("init", env)
def init(session: Session) -> Reply:
    """Make .repo/env.toml and your key. Where the file exists, make a key that a recipient can add."""
    me = recipients.init(session.project)
    lines = [f"Saved your key as {me.new_key_file}. Back it up: nothing can replace it."] if me.new_key_file else []
    if me.is_recipient:
        lines.append(f"{ENV_PATH} is set up, and you read it as {me.name}.")
    else:
        lines.append(spell(f"Ask a recipient to run: git repo env key add {shell_word(me.name)} {me.public_key}"))
    return Reply(result=me, text="\n".join(lines))


@command("set", env, context_settings=secret_input.SETTINGS)
@argument("name", metavar="KEY")
@_scope_to_write
@option("--plain", is_flag=True, help="Store it unsealed, unless it looks like a credential.")
@option("--not-secret", is_flag=True, help="Store it unsealed, and mark it as no credential whatever its looks.")
def set_(session: Session, name: str, scope: str, plain: bool, not_secret: bool) -> Reply:
    """Seal a value that comes from standard input or a hidden prompt."""
    if not is_name(name):
        raise bad_name()
    _file(session)
    value = secret_input.read(session, f"Value of {name}")
    value = value.removesuffix("\r\n" if value.endswith("\r\n") else "\n")
    entry = values.set_value(session.project, scope, name, value, plain=plain, public=not_secret)
    return Reply(result=_described(entry), text=f"Wrote {entry.label} ({_kind(entry)}) in {ENV_PATH}.")


@command("get", env)
@argument("name", metavar="KEY")
@_scope_to_read
@option("--reveal", is_flag=True, help="Print the value itself.")
def get(session: Session, name: str, scope: str, reveal: bool) -> Reply:
    """Print a value, masked."""
    file = _file(session)
    entry = file.find(scope, name)
    value = cipher.Opener(file).value(entry)
    shown = value if reveal else values.masked(value)
    return _verbatim(session, _described(entry) | {"value": shown}, f"{shown}\n")


@command("ls", env)
@option("--scope", type=choice(SCOPES), help="List only what this scope sees.")
def ls(session: Session, scope: str | None) -> Reply:
    """List the names. It needs no key."""
    file = _file(session)
    entries = sorted(file.view(scope).values() if scope else file.entries, key=lambda entry: entry.name)
    table = Table(headings=("KEY", "SCOPE", "KIND"), rows=[(it.name, it.scope, _kind(it)) for it in entries])
    return Reply(result={"values": list(map(_described, entries))}, table=table, text="" if entries else "No values.")


@command("rm", env)
@argument("name", metavar="KEY")
@_scope_to_write
@dry_run_option
def rm(session: Session, name: str, scope: str, dry_run: bool) -> Reply:
    """Remove a value from one scope."""
    entry = values.remove_value(session.project, scope, name, dry_run=dry_run)
    return Reply(result=_described(entry), text=f"{'Would remove' if dry_run else 'Removed'} {entry.label}.")


@command("run", env, context_settings={"allow_interspersed_args": False})
@_scope_to_read
@argument("words", nargs=-1, required=True, metavar="-- COMMAND")
def run(session: Session, scope: str, words: tuple[str, ...]) -> Reply:
    """Run a command with a scope's values in its environment, and pass its status on."""
    environment = cipher.child_environment(_file(session), scope)
    try:
        if session.wants_json:
            status = foreground.wait(subprocess.Popen(words, env=environment, stdout=sys.stderr))
            return Reply(result={"status": status}, status=status)

        # Python ignores these, and a program that takes its place would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        process.end_spare()
        os.execvpe(words[0], words, environment)
    except OSError as error:
        raise foreground.not_run(words[0], error) from None


@command("export", env)
@_scope_to_read
@option("--format", "form", type=choice(["dotenv", "shell", "json"]), default="dotenv", help="The syntax.")
def export(session: Session, scope: str, form: str) -> Reply:
    """Print a scope's values, unmasked, for another program to read."""
    values = cipher.Opener(_file(session)).values(scope)
    return _verbatim(session, {"values": values}, "" if session.wants_json else formats.export(values, form))


@command("import", env)
@argument("source", metavar="[FILE]", type=INPUT_FILE, default="-")
@_scope_to_write
@option("--plain", is_flag=True, help="Seal only what looks like a credential.")
@option("--replace", is_flag=True, help="Overwrite values that the scope has already.")
@dry_run_option
def import_(session: Session, source: BinaryIO, scope: str, plain: bool, replace: bool, dry_run: bool) -> Reply:
    """Seal the values of a .env file, or of standard input."""
    if source.isatty():
        raise UsageError("USAGE", "Name the file to import.", remediation=f"git repo env import .env --scope {scope}")
    given = dotenv_files.read_dotenv(secret_input.text_of(source))
    entries = values.import_values(session.project, scope, given, plain=plain, replace=replace, dry_run=dry_run)
    return Reply(
        result={"values": list(map(_described, entries))},
        table=Table(headings=("KEY", "KIND"), rows=[(entry.name, _kind(entry)) for entry in entries]),
        text=f"{'Would import' if dry_run else 'Imported'} {counted(len(entries), 'value')} into {scope}.",
    )


@command("check", env)
def check(session: Session) -> Reply:
    """Refuse plain credentials, names that one scope lacks, and values sealed for the wrong keys."""
    audit.require_sound(_file(session))
    return Reply(result={"faults": []}, text=f"{ENV_PATH} is sound.")


def _file(session: Session) -> EnvFile:
    return env_file.read(session.project.checkout_root())


def _kind(entry: Entry) -> str:
    return "sealed" if entry.is_sealed else "plain"


def _described(entry: Entry) -> dict[str, str]:
    return {"name": entry.name, "scope": entry.scope, "kind": _kind(entry)}


def _verbatim(session: Session, result: object, text: str) -> Reply:
    """A program gets the very bytes; a terminal gets no escapes."""
    if not session.wants_json:
        sys.stdout.buffer.write((printable(text) if sys.stdout.isatty() else text).encode())
    return Reply(result=result)
