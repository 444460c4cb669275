"""Finds and keeps private keys, and works out whose they are."""

from __future__ import annotations

import os
import zlib
from collections.abc import Mapping
from typing import Any

from gitext import files
from gitext.errors import EnvironmentFailure
from gitext.project.sealed.model import KEY_VARIABLE, EnvFile, Recipient
from gitext.text import shell_word

# pyrage has no type stubs.
Identity = Any
PublicKey = Any

_SSH_FILES = ("~/.ssh/id_ed25519", "~/.ssh/id_rsa")


def folder() -> str:
    configured = os.environ.get("XDG_CONFIG_HOME", "")
    return os.path.join(configured if os.path.isabs(configured) else os.path.expanduser("~/.config"), "gitext", "keys")


def source() -> str:
    """Names the place where keys are looked for, for a message."""
    return KEY_VARIABLE if _read_key_variable() else folder()


def find_identities(file: EnvFile, environment: Mapping[str, str] = os.environ) -> list[Identity]:
    """Returns the private keys to try on the file's values.

    If the variable is set, only its keys count, so that CI behaves the same on any machine.
    """
    if given := _read_key_variable(environment):
        return _require_identities(given, KEY_VARIABLE)
    found = [identity for path in list_saved() for identity in stored_at(path)]
    if any(recipient.key.startswith("ssh-") for recipient in file.recipients):
        for path in _SSH_FILES:
            found += identities_in(files.read_bytes(os.path.expanduser(path)) or b"")
    # Each wrong key that is tried costs a key exchange for every value and recipient.
    listed = {recipient.key for recipient in file.recipients}
    return sorted(found, key=lambda identity: not (_is_age(identity) and str(identity.to_public()) in listed))


def list_saved() -> list[str]:
    """Lists the paths of the keys that gitext keeps."""
    return [os.path.join(folder(), name) for name in files.names_in(folder()) if name.endswith(".key")]


def stored_at(path: str) -> list[Identity]:
    """Reads a key file, and refuses one that other users have access to."""
    if os.stat(path).st_mode & 0o077:
        raise EnvironmentFailure(
            "ENV_KEY_EXPOSED", f"Other users have access to {path}.", remediation=f"chmod 600 {shell_word(path)}"
        )
    return _require_identities(files.read_bytes(path) or b"", path)


def identities_in(content: bytes) -> list[Identity]:
    """Parses what age-keygen or ssh-keygen wrote. Anything else, or a key with a passphrase, gives no keys."""
    import pyrage

    try:
        text = content.decode("utf-8-sig").strip()
        if text.startswith("-----BEGIN"):
            return [pyrage.ssh.Identity.from_buffer(f"{text}\n".encode())]
        lines = [line.strip() for line in text.splitlines()]
        return [pyrage.x25519.Identity.from_str(line) for line in lines if line and not line.startswith("#")]
    except (UnicodeDecodeError, pyrage.IdentityError):
        return []


def public_key(text: str) -> PublicKey | None:
    import pyrage

    try:
        return (pyrage.ssh if text.startswith("ssh-") else pyrage.x25519).Recipient.from_str(text)
    except pyrage.RecipientError:
        return None


def holders(file: EnvFile, identities: list[Identity]) -> list[Recipient]:
    """Lists the recipients whose private key is among these."""
    return [recipient for recipient in file.recipients if _unlocks(identities, recipient)]


def generate() -> Identity:
    import pyrage

    return pyrage.x25519.Identity.generate()


def path_for(root: str, owner: str) -> str:
    """Returns the path for a new key. `owner` is any text that tells this key from the user's others."""
    if files.is_within(os.path.realpath(folder()), os.path.realpath(root)):
        raise EnvironmentFailure(
            "ENV_KEY_IN_REPOSITORY",
            f"Keys are kept in {folder()}, which is inside this repository, where one could get committed.",
            remediation="Set XDG_CONFIG_HOME to a folder outside it.",
        )
    return os.path.join(folder(), f"{zlib.crc32(os.fsencode(owner)):08x}.key")


def keep(path: str, content: bytes) -> None:
    """Saves a private key, and raises FileExistsError rather than overwrite one."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    files.create(path, content, 0o600)


def _read_key_variable(environment: Mapping[str, str] = os.environ) -> bytes:
    return os.fsencode(environment.get(KEY_VARIABLE, "")).strip()


def _is_age(identity: Identity) -> bool:
    import pyrage

    return isinstance(identity, pyrage.x25519.Identity)


def _require_identities(content: bytes, origin: str) -> list[Identity]:
    if found := identities_in(content):
        return found
    raise EnvironmentFailure(
        "ENV_KEY_INVALID",
        f"{origin} holds neither an age key nor an SSH key without a passphrase.",
        remediation=f"Put the whole private key in {origin}, or remove it.",
    )


def _unlocks(identities: list[Identity], recipient: Recipient) -> bool:
    import pyrage

    key = public_key(recipient.key)
    try:
        return key is not None and pyrage.decrypt(pyrage.encrypt(b"", [key]), identities) == b""
    except pyrage.DecryptError:
        return False
