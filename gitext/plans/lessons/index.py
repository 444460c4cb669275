"""All lessons with their globs compiled, in a form that loads at once. Only those that changed are read again."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

from gitext.git import refs
from gitext.plans.lessons.model import MAX_ALTERNATIVES, REF, Lesson, LessonMatch
from gitext.project import globs, state_files
from gitext.project.cache import Index
from gitext.project.project import Project
from gitext.text import printable

MAX_SHOWN = 500


class Row(NamedTuple):
    """One lesson in the index. It is a tuple, as thousands are loaded in a commit."""

    slug: str
    hits: int
    literals: Sequence[str]
    """For each alternative that it wants, the longest text that a matching path holds."""
    prefixes: Sequence[str]
    """For each of them, the text that a matching path starts with."""
    packed_globs: str
    packed_texts: str


def is_empty(project: Project) -> bool:
    """Tells whether no lesson has ever been recorded here."""
    return refs.tip_of(project.repo, REF) is None


def rows(project: Project) -> list[Row]:
    """Returns a row for each lesson, most hits first."""
    tip = refs.tip_of(project.repo, REF)
    if tip is None:
        return []
    lessons = Index(project.cache, "lessons")
    lessons.follow(project.repo, tip, lambda blobs: _read_rows(project, blobs))
    lessons.save()
    return sorted((Row(*row) for row in lessons.rows.values()), key=lambda row: (-row.hits, row.slug))


def globs_of(row: Row) -> tuple[list[globs.Segments], list[globs.Segments]]:
    """Returns the alternatives that a lesson wants, and those that it excludes."""
    wanted, unwanted = state_files.decode(json.loads(row.packed_globs))
    return list(wanted), list(unwanted)


def match_of(row: Row) -> LessonMatch:
    title, mistake, fix, paths = json.loads(row.packed_texts)
    return LessonMatch(slug=row.slug, hits=row.hits, title=title, mistake=mistake, fix=fix, paths=tuple(paths))


def _read_rows(project: Project, blobs: dict[str, str]) -> dict[str, Row | None]:
    """Reads the lessons in these files, by slug. One that was deleted or cannot be read has None."""
    from gitext.plans.lessons import store

    slugs = filter(None, map(store.slug_at, blobs))
    lessons = store.read_blobs(project, {path: blob for path, blob in blobs.items() if blob})
    return dict.fromkeys(slugs) | {lesson.slug: _build_row(lesson) for lesson in lessons}


def _build_row(lesson: Lesson) -> Row:
    text = lesson.text
    wanted, unwanted = globs.parse_list(text.paths, MAX_ALTERNATIVES)
    shown = map(_shorten_for_hint, (text.title, text.mistake, text.fix))
    return Row(
        slug=lesson.slug,
        hits=lesson.hits,
        literals=tuple(map(globs.longest_literal, wanted)),
        prefixes=tuple(map(globs.literal_prefix, wanted)),
        packed_globs=json.dumps((wanted, unwanted)),
        packed_texts=json.dumps((*shown, text.paths)),
    )


def _shorten_for_hint(text: str) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= MAX_SHOWN else f"{line[: MAX_SHOWN - 1]}…")
