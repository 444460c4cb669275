"""What a lesson holds."""

from __future__ import annotations

from gitext.value import Value

REF = "refs/repo/lessons"


class Text(Value):
    """What a lesson's author writes."""

    title: str
    paths: tuple[str, ...]
    mistake: str
    fix: str
    intro: str = ""
    """An imported file's prose between the title and the first heading."""
    more: str = ""
    """An imported file's other sections."""


class Lesson(Value):
    slug: str
    text: Text
    hits: int = 1
    evidence: tuple[str, ...] = ()
    last_hit: str = ""


class LessonMatch(Value):
    """As much of a lesson as a hint needs. Its texts are bounded, on one line each, and safe to print."""

    slug: str
    title: str
    mistake: str
    fix: str
    hits: int
    paths: tuple[str, ...] = ()
