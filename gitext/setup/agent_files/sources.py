"""Reads the skills, rules and subagents that a project writes once, in `.repo/`."""

from __future__ import annotations

import hashlib
import os
import re
from typing import Any

from gitext import markdown
from gitext.agents.denied_paths import DeniedPaths
from gitext.agents.places import Places
from gitext.errors import Refusal
from gitext.git import work_tree_files
from gitext.project.cache import Cache
from gitext.project.project import Project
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


def drop_private(project: Project, draft: Draft, paths: list[str]) -> list[str]:
    """Returns the sources that may be copied into committed files, and notes the others.

    A source is private if git ignores it or agents may not read it, and so is a link to such a file.
    """
    if not paths:
        return []
    names = {path: _list_names(draft, path) for path in paths}
    ignored = work_tree_files.list_ignored(project.repo.at(draft.root), set().union(*names.values()))
    denied = DeniedPaths(project, Places(project))
    shared = []
    for path in paths:
        if names[path] & ignored:
            draft.note_of("Git ignores these sources, so they are yours alone and were not copied", path)
        elif any(denied.lists(f"{draft.root}/{name}") for name in names[path]):
            draft.note_of("Agents may not read these sources, so they were not copied", path)
        else:
            shared.append(path)
    return shared


def _list_names(draft: Draft, path: str) -> set[str]:
    """Returns a source's own path and that of its target. A link that must not be followed has only its own."""
    folder, _, base = path.rpartition("/")
    names = {f"{draft.resolve(folder)}/{base}".removeprefix("/")} if draft.is_inside(folder) else set()
    return names | {draft.resolve(path)} if _may_follow(draft, path) else names


def _may_follow(draft: Draft, path: str) -> bool:
    target = draft.resolve(path)
    return target == path or (draft.is_inside(path) and os.path.splitext(target)[1] == os.path.splitext(path)[1])


def read_source(draft: Draft, path: str) -> bytes:
    """Reads a source. It refuses a link that could get a private file copied into one that is committed."""
    if not _may_follow(draft, path):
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


def read_documents(project: Project, draft: Draft, folder: str) -> list[SourceDocument]:
    """Reads the Markdown files in and below a folder, but for a README."""
    paths = []
    for path in draft.list_files(folder):
        if not path.endswith(".md"):
            draft.note_of("A rule or subagent is a file whose name ends in .md, so these were passed over", path)
        elif not path.endswith("/README.md"):
            paths.append(path)
    documents = [read_document(draft, path, project.cache) for path in drop_private(project, draft, paths)]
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
