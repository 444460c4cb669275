"""All lessons with their globs compiled, in a form that loads at once. Only those that changed are read again."""

from __future__ import annotations

import json
from collections.abc import Sequence

from gitext.git import index
from gitext.plans.lessons.model import MAX_ALTERNATIVES, REF, Lesson, LessonMatch
from gitext.project import globs, state_files
from gitext.project.cache import Index
from gitext.project.project import Project
from gitext.text import printable

MAX_SHOWN = 500

Row = tuple[str, int, Sequence[str], Sequence[str], str, str]
"""Slug, hits, longest literals, literal prefixes, compiled globs and texts. The last two stay packed until needed."""


def is_empty(project: Project) -> bool:
    """Tells whether no lesson has ever been recorded here."""
    return index.tip_of(project.repo, REF) is None


def rows(project: Project) -> list[Row]:
    """Returns a row for each lesson, most hits first."""
    tip = index.tip_of(project.repo, REF)
    if tip is None:
        return []
    lessons = Index(project.cache, "lessons")
    lessons.follow(project.repo, tip, lambda blobs: _read_rows(project, blobs))
    lessons.save()
    return sorted(lessons.rows.values(), key=lambda row: (-row[1], row[0]))


def globs_of(row: Row) -> tuple[list[globs.Segments], list[globs.Segments]]:
    """Returns the alternatives that a lesson wants, and those that it excludes."""
    wanted, unwanted = state_files.decode(json.loads(row[4]))
    return list(wanted), list(unwanted)


def match_of(row: Row) -> LessonMatch:
    title, mistake, fix, paths = json.loads(row[5])
    return LessonMatch(slug=row[0], hits=row[1], title=title, mistake=mistake, fix=fix, paths=tuple(paths))


def _read_rows(project: Project, blobs: dict[str, str]) -> dict[str, Row | None]:
    """Reads the lessons in these files, by slug. One that was deleted or cannot be read has None."""
    from gitext.plans.lessons import store

    slugs = filter(None, map(store.slug_at, blobs))
    lessons = store.read_blobs(project, {path: blob for path, blob in blobs.items() if blob})
    return dict.fromkeys(slugs) | {lesson.slug: _build_row(lesson) for lesson in lessons}


def _build_row(lesson: Lesson) -> Row:
    text = lesson.text
    wanted, unwanted = globs.parse_list(text.paths, MAX_ALTERNATIVES)
    return (
        lesson.slug,
        lesson.hits,
        tuple(map(globs.longest_literal, wanted)),
        tuple(map(globs.literal_prefix, wanted)),
        json.dumps((wanted, unwanted)),
        json.dumps(
            (_shorten_for_hint(text.title), _shorten_for_hint(text.mistake), _shorten_for_hint(text.fix), text.paths)
        ),
    )


def _shorten_for_hint(text: str) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= MAX_SHOWN else f"{line[: MAX_SHOWN - 1]}…")
