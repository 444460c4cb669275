"""Seals and opens single values. Each is the base64 of an ordinary age file."""

from __future__ import annotations

import binascii
import functools
import os
from collections.abc import Mapping

from gitext.errors import EnvironmentFailure, GitextError, Refusal
from gitext.project.sealed import env_file, keys
from gitext.project.sealed.model import (
    GIVEN_VARIABLE,
    KEY_VARIABLE,
    SCOPE_VARIABLE,
    BadContent,
    EnvEntry,
    EnvFile,
    why_unfit,
)


def seal(file: EnvFile, scope: str, name: str, value: str) -> EnvEntry:
    """Encrypts a value for everyone who reads the scope."""
    import pyrage

    public_keys = []
    for reader in file.readers(scope):
        if (key := keys.public_key(reader.key)) is None:
            raise env_file.invalid_file_error(f"recipients.{reader.name} has no age or SSH public key")
        public_keys.append(key)
    if not public_keys:
        raise Refusal(
            "ENV_NO_RECIPIENT",
            f"Nobody would be left who can read {scope}.{name}.",
            remediation="git repo env key add NAME PUBLIC_KEY",
        )
    text = binascii.b2a_base64(pyrage.encrypt(value.encode(), public_keys), newline=False).decode()
    return EnvEntry(scope=scope, name=name, text=text, is_sealed=True, audience=file.audience(scope))


class Opener:
    """Decrypts a file's values. It looks for keys only once a sealed value is read."""

    def __init__(self, file: EnvFile, environment: Mapping[str, str] = os.environ) -> None:
        self._file = file
        self._environment = environment

    def values(self, scope: str) -> dict[str, str]:
        return {name: self.value(entry) for name, entry in self._file.view(scope).items()}

    def value(self, entry: EnvEntry) -> str:
        if not entry.is_sealed:
            return entry.text
        import pyrage

        try:
            sealed = binascii.a2b_base64(entry.text, strict_mode=True)
            value: str = pyrage.decrypt(sealed, self._identities).decode()
        except (ValueError, OSError):
            raise damage_error(entry) from None
        except pyrage.DecryptError:
            raise self._explain_failure(entry) from None
        if why_unfit(value):
            raise damage_error(entry)
        return value

    @functools.cached_property
    def _identities(self) -> list[keys.Identity]:
        return keys.find_identities(self._file, self._environment)

    def _explain_failure(self, entry: EnvEntry) -> GitextError:
        fields: dict[str, object] = {"name": entry.name, "scope": entry.scope}
        if not self._identities:
            message = f"{entry.label} is sealed, and there is no key in {keys.folder()} or {KEY_VARIABLE}."
            return EnvironmentFailure("ENV_KEY_MISSING", message, remediation="git repo env key import", fields=fields)
        held = keys.holders(self._file, self._identities)
        if not any(recipient.reads(entry.scope) for recipient in held):
            return EnvironmentFailure(
                "ENV_KEY_WRONG",
                f"No key in {keys.source()} belongs to a reader of {entry.label}.",
                remediation="Import a reader's key, or have a reader add yours: git repo env key add NAME PUBLIC_KEY",
                fields=fields,
            )
        if entry.audience and entry in self._file.outdated():
            message = f"{entry.label} was sealed before your key was added."
            advice = "Have an earlier reader run: git repo env key reseal"
            return BadContent("ENV_OUTDATED", message, remediation=advice, fields=fields)
        return damage_error(entry)


def damage_error(entry: EnvEntry) -> BadContent:
    return BadContent(
        "ENV_DAMAGED",
        f"The sealed value {entry.label} is damaged.",
        remediation=f"Restore its line from history, or set it again: {entry.set_command}",
        fields={"name": entry.name, "scope": entry.scope},
    )


def given_mark(file: EnvFile, scope: str) -> str:
    """Returns the text by which a child knows that it has this file's values for this scope already."""
    return f"{scope}:{file.path}"


def variables(file: EnvFile, scope: str, environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Returns the variables that a child in the scope gets besides its own environment."""
    return Opener(file, environment).values(scope) | {SCOPE_VARIABLE: scope, GIVEN_VARIABLE: given_mark(file, scope)}


def child_environment(file: EnvFile, scope: str) -> dict[str, str]:
    """Returns a child's whole environment, which never holds the private key."""
    inherited = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
    return inherited | variables(file, scope)
