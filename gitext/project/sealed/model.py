"""Declares what `.repo/env.toml` holds, and the variables that go with it."""

from __future__ import annotations

import re
import zlib

from gitext.errors import GitextError, Refusal, UsageError
from gitext.value import Value

ENV_PATH = ".repo/env.toml"
KEY_VARIABLE = "GITEXT_ENV_KEY"
SCOPE_VARIABLE = "GITEXT_ENV"
GIVEN_VARIABLE = "GITEXT_ENV_GIVEN"
"""Tells a child which file's values, and which scope's, its environment already holds."""

GLOBAL = "global"
STAGES = ("local", "dev", "prod")
SCOPES = (GLOBAL, *STAGES)

# Linux refuses to start a program with a variable above 128 kB.
MAX_VALUE_BYTES = 100_000
NAME_RULE = "A name is letters, digits and underscores, and starts with neither a digit nor GITEXT_ENV."
_NAME = re.compile(r"(?!GITEXT_ENV)[A-Za-z_][A-Za-z0-9_]{0,199}")


class BadContent(Refusal):
    """The fault is in the file, so it would be the same for everyone."""


class EnvEntry(Value):
    """One variable in one scope."""

    scope: str
    name: str
    text: str
    """The value itself, or the base64 of an age file."""
    is_sealed: bool = False
    audience: str = ""
    """A digest of the keys that it was sealed for."""
    is_declared_public: bool = False

    @property
    def label(self) -> str:
        return f"{self.scope}.{self.name}"

    @property
    def set_command(self) -> str:
        return f"git repo env set {self.name} --scope {self.scope}"


class Recipient(Value):
    """Someone whose public key values are sealed for, and the scopes that they read besides global."""

    name: str
    key: str
    scopes: tuple[str, ...]

    def reads(self, scope: str) -> bool:
        return scope == GLOBAL or scope in self.scopes


class EnvFile(Value):
    """One version of the file."""

    path: str
    recipients: tuple[Recipient, ...]
    entries: tuple[EnvEntry, ...]

    def own(self, scope: str) -> dict[str, EnvEntry]:
        """Returns the values that are set in the scope itself, by name."""
        return {entry.name: entry for entry in self.entries if entry.scope == scope}

    def view(self, scope: str) -> dict[str, EnvEntry]:
        """Returns the values that a program in the scope gets: its own, over the global ones."""
        return self.own(GLOBAL) | self.own(scope)

    def find(self, scope: str, name: str) -> EnvEntry:
        if entry := self.view(scope).get(name):
            return entry
        raise not_set(scope, name)

    def recipient(self, name: str) -> Recipient | None:
        return next((recipient for recipient in self.recipients if recipient.name == name), None)

    def readers(self, scope: str) -> list[Recipient]:
        return [recipient for recipient in self.recipients if recipient.reads(scope)]

    def reader_keys(self, scope: str) -> set[str]:
        return {recipient.key for recipient in self.readers(scope)}

    def audience(self, scope: str) -> str:
        """Returns a checksum of the keys that read the scope."""
        keys = sorted(self.reader_keys(scope))
        return f"{zlib.crc32(' '.join(keys).encode()):08x}"

    def outdated(self) -> list[EnvEntry]:
        """Lists the values sealed for other keys than those listed, as when two branches add a value and a key."""
        audiences = {scope: self.audience(scope) for scope in SCOPES}
        return [entry for entry in self.entries if entry.is_sealed and entry.audience != audiences[entry.scope]]


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def not_set(scope: str, name: str) -> GitextError:
    if not is_name(name):
        return bad_name()
    return Refusal(
        "ENV_NOT_SET",
        f"{ENV_PATH} has no {name} in {scope}.",
        remediation="git repo env ls",
        fields={"name": name, "scope": scope},
    )


def bad_name() -> UsageError:
    # What was given is not repeated: it may be NAME=value.
    return UsageError("USAGE", f"That is not a variable's name. {NAME_RULE}", remediation="git repo env set -h")


def why_unfit(value: str) -> str:
    """Says why no environment can hold the value, or returns an empty string."""
    if "\0" in value:
        return "holds a NUL byte"
    return f"is above the limit of {MAX_VALUE_BYTES // 1000} kB" if len(value.encode()) > MAX_VALUE_BYTES else ""
