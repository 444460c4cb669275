"""Reads and edits `.repo/env.toml`.

A validator's messages could quote a value, so this module checks the file itself, and its errors name places only. An
edit happens all at once or not at all, and keeps the file's comments and line endings.
"""

from __future__ import annotations

import codecs
import contextlib
import json
import os
import re
from collections.abc import Iterator

from gitext import files
from gitext.project.project import Project
from gitext.project.sealed.model import (
    ENV_PATH,
    NAME_RULE,
    SCOPES,
    STAGES,
    BadContent,
    EnvEntry,
    EnvFile,
    Recipient,
    is_name,
    why_unfit,
)
from gitext.text import explain_toml_stop

MAX_BYTES = 10 << 20


def path_in(root: str) -> str:
    return os.path.join(os.path.realpath(root), ENV_PATH)


def read(root: str) -> EnvFile:
    path = path_in(root)
    return parse(path, content_of(path))


def content_of(path: str) -> bytes:
    # Behind a link, the values could change while the tree that was checked stays the same.
    if os.path.realpath(path) != path:
        raise invalid_file_error("it is reached through a symbolic link")
    content = files.read_bytes(path)
    if content is None:
        raise BadContent("ENV_MISSING", f"There is no {ENV_PATH}.", remediation="git repo env init")
    return content


def parse(path: str, content: bytes) -> EnvFile:
    tables = _parse_tables(content)
    recipients = tuple(_parse_recipient(name, given) for name, given in tables.pop("recipients", {}).items())
    entries = tuple(
        _parse_entry(scope, name, given) for scope, table in tables.items() for name, given in table.items()
    )
    return EnvFile(path=path, recipients=recipients, entries=entries)


def invalid_file_error(cause: str) -> BadContent:
    return BadContent(
        "ENV_INVALID",
        f"{ENV_PATH} is not valid: {cause}.",
        remediation=f"Correct {ENV_PATH}, then run the same command again.",
    )


def _parse_tables(content: bytes) -> dict[str, dict[str, object]]:
    import tomllib

    if len(content) > MAX_BYTES:
        raise invalid_file_error("it is larger than the limit of 10 MB")
    try:
        tables = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise invalid_file_error("it is not UTF-8 text") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        if b"\n<<<<<<< " in content:
            raise invalid_file_error("it holds an unresolved merge conflict") from None
        # The rest of the parser's message could quote a value.
        problem = " ".join(["it is not TOML", *re.findall(r"\(at [^()]*\)$", str(error))])
        raise invalid_file_error(f"{problem}.{explain_toml_stop(content, str(error))}".removesuffix(".")) from None
    for name, table in tables.items():
        if name not in (*SCOPES, "recipients") or not isinstance(table, dict):
            raise invalid_file_error(f"{name} is not one of the tables recipients, {', '.join(SCOPES)}")
    return tables


def _parse_recipient(name: str, given: object) -> Recipient:
    match given:
        case {"key": str(key), "scopes": list(scopes), **rest} if not rest:
            if all(scope in STAGES for scope in scopes):
                return Recipient(name=name, key=without_comment(key), scopes=tuple(scopes))
    raise invalid_file_error(f"recipients.{name} should have a key, and scopes from {', '.join(STAGES)}")


def without_comment(public_key: str) -> str:
    return " ".join(public_key.split()[:2])


def _parse_entry(scope: str, name: str, given: object) -> EnvEntry:
    if not is_name(name):
        raise invalid_file_error(f"a name in {scope} is wrong. {NAME_RULE.removesuffix('.')}")
    match given:
        case {"sealed": str(text), **rest} if rest.keys() <= {"for"}:
            return EnvEntry(scope=scope, name=name, text=text, is_sealed=True, audience=str(rest.get("for", "")))
        case {"public": str(text), **rest} if not rest:
            entry = EnvEntry(scope=scope, name=name, text=text, is_declared_public=True)
        case str(text):
            entry = EnvEntry(scope=scope, name=name, text=text)
        case _:
            raise invalid_file_error(
                f'{scope}.{name} should be "text in quotes", {{ public = "…" }} or {{ sealed = "…" }}'
            )
    if cause := why_unfit(entry.text):
        raise invalid_file_error(f"{entry.label} {cause}")
    return entry


class EnvDraft:
    """An edit in progress. `file` is what was there before it."""

    def __init__(self, path: str, content: bytes) -> None:
        self.file = parse(path, content)
        self._mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        self._newline = "\r\n" if b"\r\n" in content else "\n"
        import tomlkit

        self._document = tomlkit.parse(content.decode("utf-8-sig").replace("\r\n", "\n"))

    def put(self, entry: EnvEntry) -> None:
        if entry.is_sealed:
            self._put(entry.scope, entry.name, f'{{ sealed = "{entry.text}", for = "{entry.audience}" }}')
        elif entry.is_declared_public:
            self._put(entry.scope, entry.name, f"{{ public = {_write_literal(entry.text)} }}")
        else:
            self._put(entry.scope, entry.name, _write_literal(entry.text))

    def put_recipient(self, recipient: Recipient) -> None:
        fields = f"key = {_write_literal(recipient.key)}, scopes = {_write_literal(recipient.scopes)}"
        self._put("recipients", recipient.name, f"{{ {fields} }}")

    def remove(self, table: str, name: str) -> None:
        del self._document[table][name]

    def content(self) -> bytes:
        return self._mark + self._document.as_string().replace("\n", self._newline).encode()

    def _put(self, table: str, name: str, literal: str) -> None:
        import tomlkit

        if table not in self._document:
            self._document[table] = tomlkit.table()
        self._document[table][name] = tomlkit.value(literal)


@contextlib.contextmanager
def editing(project: Project, *, dry_run: bool = False, start: bytes | None = None) -> Iterator[EnvDraft]:
    """Yields a draft of the file under a lock, and then writes it. `start` stands in for a file that is absent."""
    path = path_in(project.checkout_root())
    with project.lock("env"):
        before = content_of(path) if start is None or os.path.lexists(path) else None
        draft = EnvDraft(path, (start or b"") if before is None else before)
        yield draft
        after = draft.content()
        # Never write what cannot be read back.
        parse(path, after)
        if not dry_run and after != before:
            files.remove_drafts(path)
            files.rewrite(path, after)


def _write_literal(value: object) -> str:
    """Writes a value as TOML, by way of JSON.

    JSON is TOML 1.0 but for DEL, whereas tomlkit writes escapes that Python's own reader refuses.
    """
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
