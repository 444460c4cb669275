"""Reads and changes the lessons in their ref, one file of events for each."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Sequence

from gitext.errors import Refusal
from gitext.git import fast_import, refs, trees
from gitext.plans.lessons import events, model
from gitext.plans.lessons.events import Event, State
from gitext.plans.lessons.model import REF, Lesson, Text
from gitext.project.project import Project
from gitext.project.records.secret_screen import refuse_secrets
from gitext.text import utc_time

MAX_FILE_BYTES = 16 << 20


def path_of(slug: str) -> str:
    # Folders keep the trees that each hit rewrites small.
    return f"{zlib.crc32(slug.encode()) & 0xFF:02x}/{slug}.jsonl"


def slug_at(path: str) -> str | None:
    slug = path.rpartition("/")[2].removesuffix(".jsonl")
    return slug if not model.slug_faults(slug) and path == path_of(slug) else None


def _read_events_file(project: Project, name: str) -> bytes:
    found = project.repo.find(name)
    if found is None or found.kind != "blob":
        return b""
    if found.size > MAX_FILE_BYTES:
        raise Refusal("LESSON_TOO_LARGE", f"{name} is past the limit of 16 MB.", remediation=f"git log --stat {REF}")
    whole = project.repo.find(found.id, content=True)
    return whole.content if whole else b""


def in_blobs(project: Project, blobs: dict[str, str]) -> Iterable[Lesson]:
    """Yields the living lessons among these files of the ref's tree. What cannot be read is passed over."""
    for path, blob in blobs.items():
        slug = slug_at(path)
        try:
            lesson = events.state_of(slug, _read_events_file(project, blob)).lesson if slug else None
        except Refusal:
            continue
        if lesson:
            yield lesson


def everything(project: Project) -> list[Lesson]:
    """Returns all lessons, most hits first."""
    tip = project.repo.resolve(REF)
    found = in_blobs(project, trees.blobs_in(project.repo, tip)) if tip else ()
    return sorted(found, key=lambda lesson: (-lesson.hits, lesson.slug))


def state(project: Project, slug: str) -> State:
    return events.state_of(
        slug, b"" if model.slug_faults(slug) else _read_events_file(project, f"{REF}:{path_of(slug)}")
    )


def update(project: Project, slugs: Sequence[str], decide: Callable[[str, State], list[Event]], summary: str) -> bool:
    """Adds the events that `decide` gives for each lesson, in one commit. Says whether there were any."""
    from gitext.plans.lessons import index

    repo = project.repo

    def attempt() -> bool | None:
        tip = repo.resolve(REF)
        changes: dict[str, bytes | None] = {}
        for slug in slugs:
            content = _read_events_file(project, f"{tip}:{path_of(slug)}") if tip else b""
            old = events.state_of(slug, content)
            if added := decide(slug, old):
                screen(project, slug, old, added)
                lines = b"".join(events.line(event.replace(actor=project.actor)) for event in added)
                changes[path_of(slug)] = (content.rstrip() + b"\n").lstrip() + lines
        if not changes:
            return False
        draft = fast_import.Draft(parents=(tip,) if tip else (), changes=changes, message=summary)
        (commit,) = fast_import.write_commits(repo, [draft], project.actor)
        if not refs.try_swap(repo, [refs.RefUpdate(ref=REF, old=tip, new=commit)], "gitext: change lessons"):
            # A sync moved it.
            return None
        # Compiled now, so that the next commit need not.
        index.rows(project)
        return True

    with project.lock("lessons"):
        return refs.retry_lost_races(attempt)


def screen(project: Project, slug: str, old: State, added: Sequence[Event]) -> None:
    """Refuses events that bring a secret. A lesson that came here with one can still be counted and edited."""
    parts = [part for event in added for part in (*_text_parts(event), event.evidence)]
    stored = [*_text_parts(old.lesson.text), *old.lesson.evidence] if old.lesson else []
    refuse_secrets(project, {f"The lesson {slug}": _join_paragraphs(parts)}, [_join_paragraphs(stored)])


def _text_parts(text: Event | Text) -> tuple[str, ...]:
    return (text.title, text.intro, text.mistake, text.fix, text.more, *text.paths)


def _join_paragraphs(parts: Sequence[str]) -> str:
    """Puts a blank line between the parts, so that a mark in one allows no secret in the next."""
    return "\n\n".join(parts)


def put_many(project: Project, lessons: Sequence[Lesson], summary: str = "Store lessons") -> bool:
    """Stores sound lessons in one commit. One that is there takes the new text, and loses no hit."""
    wanted = {lesson.slug: lesson for lesson in lessons}
    return update(project, list(wanted), lambda slug, old: events.towards(old, wanted[slug], utc_time()), summary)
