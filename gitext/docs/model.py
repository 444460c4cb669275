"""What a page holds that can be checked."""

from __future__ import annotations

from gitext.value import Value


class Link(Value):
    line: int
    target: str


class Sample(Value):
    line: int
    """Where its code starts."""
    language: str
    code: str


class Page(Value):
    title: str
    anchors: frozenset[str]
    links: tuple[Link, ...]
    undefined: tuple[Link, ...]
    """Reference links whose label has no definition."""
    samples: tuple[Sample, ...]
