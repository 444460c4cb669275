"""Finds what is wrong in `.repo/env.toml`. It needs no key, so it runs anywhere."""

from __future__ import annotations

import binascii
from collections.abc import Iterator

from gitext.errors import Refusal
from gitext.project.credentials import why_credential
from gitext.project.sealed import cipher, keys
from gitext.project.sealed.model import ENV_PATH, STAGES, EnvEntry, EnvFile
from gitext.text import counted


def require_sound(file: EnvFile) -> None:
    """Refuses a file that has any fault, and lists them all."""
    if faults := [*_find_recipient_faults(file), *_find_value_faults(file), *_find_missing_values(file)]:
        raise Refusal(
            "ENV_CHECK_FAILED",
            f"{ENV_PATH} has {counted(len(faults), 'fault')}.",
            details=faults,
            fields={"faults": faults},
            remediation="Correct each, then run: git repo env check",
        )


def _find_recipient_faults(file: EnvFile) -> Iterator[str]:
    for recipient in file.recipients:
        if keys.public_key(recipient.key) is None:
            yield f"recipients.{recipient.name} has no age or SSH public key."
    for entry in file.outdated():
        yield f"{entry.label} is not sealed for the recipients that are listed. Run: git ext env key reseal"


def _find_value_faults(file: EnvFile) -> Iterator[str]:
    for entry in file.entries:
        if entry.is_sealed:
            if not _is_age_file(entry):
                yield cipher.damage_error(entry).message
        elif not entry.is_declared_public and (reason := why_credential(entry.name, entry.text)):
            yield f"{entry.label} is plain but looks like a credential ({reason}). Seal it: {_set_command(entry)}"


def _find_missing_values(file: EnvFile) -> Iterator[str]:
    """Yields a fault for each name that one scope has and another lacks. A scope with no values is not in use."""
    used = {scope: file.view(scope) for scope in STAGES if file.own(scope)}
    known = {name: entry for view in used.values() for name, entry in view.items()}
    for scope, view in used.items():
        for name in sorted(known.keys() - view.keys()):
            lacking = known[name].replace(scope=scope)
            yield f"{lacking.label} is missing, and {known[name].scope} has it. Add it: {_set_command(lacking)}"


def _set_command(entry: EnvEntry) -> str:
    # These lines end up in logs that are read with any version of git.
    return entry.set_command.replace("git repo", "git ext", 1)


def _is_age_file(entry: EnvEntry) -> bool:
    try:
        content = binascii.a2b_base64(entry.text, strict_mode=True)
    except ValueError:
        return False
    return content.startswith(b"age-encryption.org/v1\n") and b"\n--- " in content
