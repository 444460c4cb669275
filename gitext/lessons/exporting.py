"""Writes every lesson as a Markdown file."""

from __future__ import annotations

import os

from gitext import files
from gitext.errors import Refusal
from gitext.lessons import documents, store
from gitext.lessons.model import Lesson
from gitext.markdown import DocumentInvalid
from gitext.project import Project
from gitext.text import shell_word, some


def export(project: Project, folder: str, *, force: bool, dry_run: bool) -> list[str]:
    """Gives the files that change. Other files in the folder are left alone."""
    changed, at_risk = {}, []
    for lesson in store.everything(project):
        path = os.path.join(folder, f"{lesson.slug}.md")
        old, new = files.read_bytes(path), documents.written(lesson).encode(errors="replace")
        if old != new:
            changed[path] = new
            if old and not force and not _is_stored(old, lesson):
                at_risk.append(path)
    if at_risk:
        raise Refusal(
            "EXPORT_WOULD_OVERWRITE",
            f"Nothing was written, as {some(at_risk)} would lose text that is not in the stored lessons.",
            remediation=f"Add --force, or first run: git repo lessons import --replace {shell_word(folder)}",
            fields={"files": at_risk},
        )
    if not dry_run:
        files.remove_drafts(*map(os.path.abspath, changed))
        for path, content in changed.items():
            files.rewrite(os.path.abspath(path), content)
    return list(changed)


def _is_stored(content: bytes, lesson: Lesson) -> bool:
    try:
        old = documents.parse(content, lesson.slug)
    except DocumentInvalid:
        return False
    return old.text == lesson.text and old.hits <= lesson.hits and set(old.evidence) <= set(lesson.evidence)
