"""Changes `.repo/env.toml` all at once or not at all, keeping its comments and line endings."""

from __future__ import annotations

import codecs
import contextlib
import json
import os
from collections.abc import Iterator

from gitext import files
from gitext.project import Project
from gitext.sealed import reading
from gitext.sealed.model import Entry, Recipient


class Draft:
    """`file` is what was there before the edit."""

    def __init__(self, path: str, content: bytes) -> None:
        self.file = reading.parse(path, content)
        self._mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        self._newline = "\r\n" if b"\r\n" in content else "\n"
        import tomlkit

        self._document = tomlkit.parse(content.decode("utf-8-sig").replace("\r\n", "\n"))

    def put(self, entry: Entry) -> None:
        if entry.is_sealed:
            self._put(entry.scope, entry.name, f'{{ sealed = "{entry.text}", for = "{entry.audience}" }}')
        elif entry.is_declared_public:
            self._put(entry.scope, entry.name, f"{{ public = {_literal(entry.text)} }}")
        else:
            self._put(entry.scope, entry.name, _literal(entry.text))

    def put_recipient(self, recipient: Recipient) -> None:
        fields = f"key = {_literal(recipient.key)}, scopes = {_literal(recipient.scopes)}"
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
def editing(project: Project, *, dry_run: bool = False, start: bytes | None = None) -> Iterator[Draft]:
    """`start` stands in for a file that does not exist yet."""
    path = reading.path_in(project.checkout_root())
    with project.lock("env"):
        before = reading.content_of(path) if start is None or os.path.lexists(path) else None
        draft = Draft(path, (start or b"") if before is None else before)
        yield draft
        after = draft.content()
        # Never write what cannot be read back.
        reading.parse(path, after)
        if not dry_run and after != before:
            files.remove_drafts(path)
            files.rewrite(path, after)


def _literal(value: object) -> str:
    """JSON is TOML 1.0 but for DEL, whereas tomlkit writes escapes that Python's own reader refuses."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
