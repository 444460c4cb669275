"""All lessons with their globs compiled, in a form that loads at once. Only those that changed are read again."""

from __future__ import annotations

import marshal

from gitext.git import history, index, trees
from gitext.plans.lessons import store
from gitext.plans.lessons.model import MAX_ALTERNATIVES, REF, Lesson, LessonMatch
from gitext.project import globs
from gitext.project.project import Project
from gitext.text import printable

MAX_SHOWN = 500

Row = tuple[str, int, tuple[str, ...], tuple[str, ...], bytes, bytes]
"""Slug, hits, longest literals, literal prefixes, compiled globs and texts. The last two stay packed until needed."""


def rows(project: Project) -> list[Row]:
    """Most hits first."""
    tip = index.tip_of(project.repo, REF)
    if tip is None:
        return []
    packed = project.cache.get("lessons", b"index")
    known_tip, known = marshal.loads(packed) if packed else (None, [])
    if known_tip != tip:
        known = _updated(project, known_tip, known, tip)
        project.cache.put("lessons", b"index", marshal.dumps((tip, known)))
    return list(known)


def globs_of(row: Row) -> tuple[list[globs.Segments], list[globs.Segments]]:
    wanted, unwanted = marshal.loads(row[4])
    return wanted, unwanted


def match_of(row: Row) -> LessonMatch:
    title, mistake, fix, paths = marshal.loads(row[5])
    return LessonMatch(slug=row[0], hits=row[1], title=title, mistake=mistake, fix=fix, paths=paths)


def _updated(project: Project, known_tip: str | None, known: list[Row], tip: str) -> list[Row]:

    if known_tip and project.repo.find(known_tip):
        difference = history.difference(project.repo, known_tip, tip)
        stale = {store.slug_at(path) for path in difference.first}
        kept, blobs = [row for row in known if row[0] not in stale], difference.second
    else:
        kept, blobs = [], trees.blobs_in(project.repo, tip)
    return sorted([*kept, *map(_row, store.read_blobs(project, blobs))], key=lambda row: (-row[1], row[0]))


def _row(lesson: Lesson) -> Row:
    text = lesson.text
    wanted, unwanted = globs.parse_list(text.paths, MAX_ALTERNATIVES)
    return (
        lesson.slug,
        lesson.hits,
        tuple(map(globs.longest_literal, wanted)),
        tuple(map(globs.literal_prefix, wanted)),
        marshal.dumps((wanted, unwanted)),
        marshal.dumps((_shown(text.title), _shown(text.mistake), _shown(text.fix), text.paths)),
    )


def _shown(text: str) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= MAX_SHOWN else f"{line[: MAX_SHOWN - 1]}…")
