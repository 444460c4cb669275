"""Sets, imports and removes values."""

from __future__ import annotations

from gitext.errors import Refusal
from gitext.project.credentials import why_credential
from gitext.project.project import Project
from gitext.project.sealed import cipher, model
from gitext.project.sealed.env_file import editing
from gitext.project.sealed.model import EnvEntry, EnvFile
from gitext.text import some

# tomlkit walks the whole table for each name that it adds.
MAX_IMPORTED = 1000


def set_value(project: Project, scope: str, name: str, value: str, *, plain: bool, public: bool) -> EnvEntry:
    """Stores one value. It is sealed unless `plain` or `public` is set, and `plain` refuses a credential."""
    _require_fit(name, value)
    entry = EnvEntry(scope=scope, name=name, text=value, is_declared_public=public)
    if not (value or plain or public):
        raise Refusal(
            "ENV_VALUE_EMPTY",
            f"No value arrived for {name}, so nothing was changed.",
            remediation=f"Pipe the value in. To store an empty one: {entry.set_command} --plain",
        )
    if plain and not public and (reason := why_credential(name, value)):
        raise Refusal(
            "ENV_PLAIN_SECRET",
            f"{entry.label} looks like a credential ({reason}), so it was not written in plain text.",
            remediation=f"Seal it, or add --not-secret if it is none: {entry.set_command}",
        )
    with editing(project) as draft:
        if not (plain or public):
            entry = cipher.seal(draft.file, scope, name, value)
        draft.put(entry)
    return entry


def import_values(
    project: Project, scope: str, values: dict[str, str], *, plain: bool, replace: bool, dry_run: bool
) -> list[EnvEntry]:
    """Stores several values, all or none. With `plain`, only those that look like credentials are sealed."""
    if len(values) > MAX_IMPORTED:
        message = f"Nothing was imported: {len(values):,} names are past the limit of {MAX_IMPORTED:,}."
        raise Refusal("ENV_IMPORT_INVALID", message, remediation="Import the file in parts.")
    with editing(project, dry_run=dry_run) as draft:
        if not replace and (taken := [name for name in draft.file.own(scope) if name in values]):
            raise Refusal(
                "ENV_ALREADY_SET",
                f"{scope} already has {some(taken)}, so nothing was imported.",
                remediation="Run the same command with --replace.",
                fields={"names": taken},
            )
        entries = [_make_imported_entry(draft.file, scope, name, value, plain) for name, value in values.items()]
        for entry in entries:
            draft.put(entry)
    return entries


def remove_value(project: Project, scope: str, name: str, *, dry_run: bool) -> EnvEntry:
    with editing(project, dry_run=dry_run) as draft:
        entry = draft.file.own(scope).get(name)
        if entry is None:
            raise model.not_set(scope, name)
        draft.remove(scope, name)
    return entry


def mask(value: str) -> str:
    """Hides a value, but for enough of a long one to tell which kind of key it is."""
    return f"{value[:4]}…••••" if len(value) >= 24 else "••••"


def _make_imported_entry(file: EnvFile, scope: str, name: str, value: str, plain: bool) -> EnvEntry:
    _require_fit(name, value)
    if not value or (plain and not why_credential(name, value)):
        return EnvEntry(scope=scope, name=name, text=value)
    return cipher.seal(file, scope, name, value)


def _require_fit(name: str, value: str) -> None:
    if not model.is_name(name):
        raise model.bad_name()
    if cause := model.why_unfit(value):
        raise Refusal(
            "ENV_VALUE_UNFIT",
            f"The value of {name} {cause}, so no program could be given it.",
            remediation="Store text; encode binary data with base64 first.",
        )
