"""Reads the skills, rules and subagents that a project writes once, in `.repo/`."""

from __future__ import annotations

import hashlib
import os
import re
from typing import Any

from gitext import markdown
from gitext.errors import Refusal
from gitext.project.cache import Cache
from gitext.project.secrets import secrets_in
from gitext.setup.agent_files.draft import Draft
from gitext.value import Value

SKILLS = ".repo/skills"
RULES = ".repo/rules"
SUBAGENTS = ".repo/subagents"


class SourceDocument(Value):
    """A Markdown source. Every scalar in `front` is text."""

    path: str
    front: dict[str, Any]
    body: str

    def require_text(self, key: str) -> str:
        value = self.front.get(key)
        if not isinstance(value, str) or not value.strip():
            raise invalid_source(self.path, f"Its frontmatter needs a line `{key}: TEXT`.")
        return value.strip()

    def read_list(self, key: str) -> tuple[str, ...] | None:
        """Returns a YAML list or a comma-separated one, or None if the key is not there."""
        if key not in self.front:
            return None
        value = self.front[key]
        if isinstance(value, str) and value.strip():
            # A comma in Agent(one, two) or in *.{js,ts} separates nothing.
            value = re.findall(r"(?:\([^()]*\)|\{[^{}]*\}|[^,])+", value)
        if not isinstance(value, list) or not all(isinstance(item, str) and item.isprintable() for item in value):
            raise invalid_source(self.path, f'`{key}` must be a list, such as ["one", "two"].')
        return tuple(item.strip() for item in value if item.strip())


def invalid_source(path: str, problem: str) -> Refusal:
    return Refusal(
        "AGENT_FILE_UNUSABLE",
        f"{path} cannot be used, so nothing was changed. {problem}",
        fields={"path": path},
        remediation="Correct it, then run: git repo agents sync",
    )


def read_source(draft: Draft, path: str) -> bytes:
    """Reads a source. A link must not get a private file copied into one that is committed."""
    if not draft.is_inside(path) or os.path.splitext(draft.resolve(path))[1] != os.path.splitext(path)[1]:
        raise invalid_source(path, "A symbolic link leads out of the checkout, or to another kind of file.")
    full = os.path.join(draft.root, path)
    if not os.path.isfile(full) or os.path.getsize(full) > markdown.MAX_BYTES or not os.access(full, os.R_OK):
        raise invalid_source(path, "It is not a readable file of at most 1 MB.")
    with open(full, "rb") as file:
        return file.read()


def read_document(draft: Draft, path: str, cache: Cache) -> SourceDocument:
    content = read_source(draft, path)
    key = hashlib.sha256(content).hexdigest().encode()
    front, first_line = cache.remember("agent-sources", key, lambda: _parse_frontmatter(path, content))
    lines = re.split(r"\r\n|\r|\n", content.decode("utf-8-sig"))
    return SourceDocument(path=path, front=front, body="\n".join(lines[first_line - 1 :]).strip("\n"))


def read_documents(draft: Draft, folder: str, cache: Cache) -> list[SourceDocument]:
    """Reads the Markdown files in and below a folder, but for a README."""
    paths = (path for path in draft.list_files(folder) if path.endswith(".md") and not path.endswith("/README.md"))
    documents = [read_document(draft, path, cache) for path in paths]
    for document in documents:
        if not document.body.strip():
            raise invalid_source(document.path, "It has no text below its frontmatter.")
    return documents


def render_document(front: dict[str, Any], body: str) -> str:
    """Writes a host's Markdown file. A name gets no quotes, which Cursor would take as part of it."""
    return f"{markdown.frontmatter(front)}\n{body}\n"


def _parse_frontmatter(path: str, content: bytes) -> tuple[dict[str, Any], int]:
    try:
        source = markdown.read(content)
    except markdown.DocumentInvalid as error:
        raise invalid_source(path, f"At {error.faults[0]}" if error.faults[0].line else str(error.faults[0])) from None
    if source.faults:
        raise invalid_source(path, f"At {source.faults[0]}")
    for secret in secrets_in(content):
        if not secret.is_allowed:
            line = content.count(b"\n", 0, secret.offset) + 1
            raise invalid_source(path, f"Line {line} holds a secret ({secret.kind}).")
    return source.front, source.first_line
