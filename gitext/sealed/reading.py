"""Reads `.repo/env.toml`. A validator's messages could quote a value, so these name places only."""

from __future__ import annotations

import os
import re
import tomllib

from gitext import files
from gitext.sealed import ENV_PATH
from gitext.sealed.model import NAME_RULE, SCOPES, STAGES, BadContent, Entry, EnvFile, Recipient, is_name, unfit

MAX_BYTES = 10 << 20


def path_in(root: str) -> str:
    return os.path.join(os.path.realpath(root), ENV_PATH)


def read(root: str) -> EnvFile:
    path = path_in(root)
    return parse(path, content_of(path))


def content_of(path: str) -> bytes:
    # Behind a link, the values could change while the tree that was checked stays the same.
    if os.path.realpath(path) != path:
        raise invalid("it is reached through a symbolic link")
    content = files.read_bytes(path)
    if content is None:
        raise BadContent("ENV_MISSING", f"There is no {ENV_PATH}.", remediation="git repo env init")
    return content


def parse(path: str, content: bytes) -> EnvFile:
    tables = _tables(content)
    recipients = tuple(_recipient(name, given) for name, given in tables.pop("recipients", {}).items())
    entries = tuple(_entry(scope, name, given) for scope, table in tables.items() for name, given in table.items())
    return EnvFile(path=path, recipients=recipients, entries=entries)


def invalid(cause: str) -> BadContent:
    return BadContent(
        "ENV_INVALID",
        f"{ENV_PATH} is not valid: {cause}.",
        remediation=f"Correct {ENV_PATH}, then run the same command again.",
    )


def _tables(content: bytes) -> dict[str, dict[str, object]]:
    if len(content) > MAX_BYTES:
        raise invalid("it is larger than the limit of 10 MB")
    try:
        tables = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise invalid("it is not UTF-8 text") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        if b"\n<<<<<<< " in content:
            raise invalid("it holds an unresolved merge conflict") from None
        raise invalid(" ".join(["it is not TOML", *re.findall(r"\(at [^()]*\)$", str(error))])) from None
    for name, table in tables.items():
        if name not in (*SCOPES, "recipients") or not isinstance(table, dict):
            raise invalid(f"{name} is not one of the tables recipients, {', '.join(SCOPES)}")
    return tables


def _recipient(name: str, given: object) -> Recipient:
    match given:
        case {"key": str(key), "scopes": list(scopes), **rest} if not rest and all(map(STAGES.__contains__, scopes)):
            return Recipient(name=name, key=without_comment(key), scopes=tuple(scopes))
    raise invalid(f"recipients.{name} should have a key, and scopes from {', '.join(STAGES)}")


def without_comment(public_key: str) -> str:
    return " ".join(public_key.split()[:2])


def _entry(scope: str, name: str, given: object) -> Entry:
    if not is_name(name):
        raise invalid(f"a name in {scope} is wrong. {NAME_RULE.removesuffix('.')}")
    match given:
        case {"sealed": str(text), **rest} if rest.keys() <= {"for"}:
            return Entry(scope=scope, name=name, text=text, is_sealed=True, audience=str(rest.get("for", "")))
        case {"public": str(text), **rest} if not rest:
            entry = Entry(scope=scope, name=name, text=text, is_declared_public=True)
        case str(text):
            entry = Entry(scope=scope, name=name, text=text)
        case _:
            raise invalid(f'{scope}.{name} should be "text in quotes", {{ public = "…" }} or {{ sealed = "…" }}')
    if cause := unfit(entry.text):
        raise invalid(f"{entry.label} {cause}")
    return entry
