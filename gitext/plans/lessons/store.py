"""Reads the lessons from their ref, one file of events for each."""

from __future__ import annotations

import zlib
from collections.abc import Iterable

from gitext.errors import Refusal
from gitext.git import trees
from gitext.plans.lessons import events, model
from gitext.plans.lessons.events import LessonState
from gitext.plans.lessons.model import REF, Lesson
from gitext.project.project import Project
from gitext.text import shell_word

MAX_FILE_BYTES = 16 << 20


def path_of(slug: str) -> str:
    # Folders keep the trees that each hit rewrites small.
    return f"{zlib.crc32(slug.encode()) & 0xFF:02x}/{slug}.jsonl"


def slug_at(path: str) -> str | None:
    slug = path.rpartition("/")[2].removesuffix(".jsonl")
    return slug if not model.slug_faults(slug) and path == path_of(slug) else None


def read_events(project: Project, name: str) -> bytes:
    found = project.repo.find(name)
    if found is None or found.kind != "blob":
        return b""
    if found.size > MAX_FILE_BYTES:
        raise Refusal("LESSON_TOO_LARGE", f"{name} is past the limit of 16 MB.", remediation=f"git log --stat {REF}")
    whole = project.repo.find(found.id, content=True)
    return whole.content if whole else b""


def read_blobs(project: Project, blobs: dict[str, str]) -> Iterable[Lesson]:
    """Yields the living lessons among these files of the ref's tree. What cannot be read is passed over."""
    for path, blob in blobs.items():
        slug = slug_at(path)
        try:
            lesson = events.state_of(slug, read_events(project, blob)).lesson if slug else None
        except Refusal:
            continue
        if lesson:
            yield lesson


def read_all(project: Project) -> list[Lesson]:
    """Returns all lessons, most hits first."""
    tip = project.repo.resolve(REF)
    found = read_blobs(project, trees.blobs_in(project.repo, tip)) if tip else ()
    return sorted(found, key=lambda lesson: (-lesson.hits, lesson.slug))


def read_state(project: Project, slug: str) -> LessonState:
    return events.state_of(slug, b"" if model.slug_faults(slug) else read_events(project, f"{REF}:{path_of(slug)}"))


def find(project: Project, slug: str) -> Lesson:
    lesson = read_state(project, slug).lesson
    if lesson is None:
        raise Refusal(
            "LESSON_UNKNOWN",
            f"There is no lesson {slug} in this clone.",
            remediation=project.spell_after_sync(f"git repo lessons search -- {shell_word(slug)}"),
            fields={"slug": slug},
        )
    return lesson


def search(project: Project, words: list[str]) -> list[Lesson]:
    """Returns the lessons that hold every word, in any case."""

    def holds_all(lesson: Lesson) -> bool:
        text = lesson.text
        parts = (lesson.slug, text.title, text.intro, text.mistake, text.fix, text.more, *text.paths, *lesson.evidence)
        whole = "\n".join(parts).casefold()
        return all(word.casefold() in whole for word in words)

    return list(filter(holds_all, read_all(project)))
