"""Judges whether an environment value looks like a credential. It casts a wider net than the scan of commits."""

from __future__ import annotations

import re

from gitext.project.secrets import secrets_in

_PUBLISHABLE = re.compile(r"pk_(live|test)_\w+|age1\w+|ssh-\w+ \S+( .*)?")
_PREFIX = re.compile(r"([sr]k_(test|live)|whsec)_")
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:[^/\s]+@|[?&;](password|pwd|token|secret|api_?key)=[^&;\s]", re.IGNORECASE)
_NAME = re.compile(
    r"(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|_PASS|_PWD|SECRET_KEY_BASE"
    r"|(API|ACCESS|SECRET|PRIVATE|SIGNING|ENCRYPTION|MASTER|AUTH)_?KEY)"
    r"(_?\d+|_(PROD|PRODUCTION|STAGING|DEV|TEST|LIVE|OLD|NEW|B64|BASE64))?$"
)
# These words are too common to count alone, and so is a long hexadecimal number.
_HINTING_NAME = re.compile(r"(^|_)(KEY|SECRET|TOKEN|PASSWORD|SALT|PEPPER|AUTH|HMAC)(_|$)(?!.*ID$)")
_HEXADECIMAL = re.compile(r"[0-9a-f-]{32,}", re.IGNORECASE)
_SETTING = re.compile(r"|true|false|yes|no|on|off|none|[01]|\.{0,2}/[\w./-]+\.\w+", re.IGNORECASE)
_ENCODED = re.compile(r"[\w+/=.-]{24,}", re.ASCII)
_UNBROKEN_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")


def why_credential(name: str, value: str) -> str | None:
    """Returns a few words on why the value looks like a credential, or None if it does not."""
    if secret := next(secrets_in(value.encode()), None):
        return secret.kind
    if _PUBLISHABLE.fullmatch(value):
        return None
    if _PREFIX.match(value):
        return "a provider's prefix"
    if _URL_PASSWORD.search(value):
        return "a password in an address"
    if _NAME.search(name.upper()) and not _SETTING.fullmatch(value):
        return "its name"
    is_hex_key = _HINTING_NAME.search(name.upper()) and _HEXADECIMAL.fullmatch(value)
    return "random characters" if is_hex_key or _is_random(value.strip().removeprefix("base64:")) else None


def _is_random(value: str) -> bool:
    """Says whether the value looks like encoded random bytes.

    Words keep to one kind of character for longer than chance does. Ids in hexadecimal have only one case.
    """
    mixes_cases = value not in (value.lower(), value.upper())
    return bool(mixes_cases and _ENCODED.fullmatch(value)) and len(_UNBROKEN_RUN.findall(value)) > len(value) / 3
