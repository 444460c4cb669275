"""Keeps outlines by blob, and parses the files that have none yet."""

from __future__ import annotations

import os
from collections.abc import Sequence
from time import monotonic

from gitext.agents.outline.languages import Language, language_of
from gitext.agents.outline.model import Outline, Source
from gitext.git import fast_import
from gitext.git.repository import Repository
from gitext.project.cache import Cache
from gitext.project.project import Project

MAX_FILE_BYTES = 512 * 1024
_KIND = "outlines"
_SPARE_ENTRIES = 2000
_WORTH_ANNOUNCING = 500


class _Shelves:
    """Outlines in sixteen cache entries. One for each blob would be slow to read, and one for all slow to rewrite."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._shelves: dict[str, dict[str, str]] = {}
        self._used: set[str] = set()
        self._changed: set[str] = set()

    def get(self, key: str) -> Outline | None:
        self._used.add(key)
        packed = self._shelf(key).get(key)
        if packed is None:
            return None
        aside, names, imports, table = packed.split("\n", 3)
        return Outline(names=names, imports=imports, table=table, is_aside=aside == "1")

    def put(self, key: str, outline: Outline) -> None:
        self._shelf(key)[key] = f"{outline.is_aside:d}\n{outline.names}\n{outline.imports}\n{outline.table}"
        self._changed.add(key[0])

    def save(self, *, prune: bool) -> None:
        """Of the outlines that this run did not use, pruning keeps the newest, which other branches may need."""
        for name in self._changed:
            shelf = self._shelves[name]
            unused = [key for key in shelf if key not in self._used] if prune else []
            for key in unused[:-_SPARE_ENTRIES]:
                del shelf[key]
            self._cache.put(_KIND, name.encode(), shelf)

    def _shelf(self, key: str) -> dict[str, str]:
        name = key[0]
        if name not in self._shelves:
            self._shelves[name] = self._cache.get(_KIND, name.encode()) or {}
        return self._shelves[name]


def outlines(
    project: Project, sources: Sequence[Source], *, seconds: float | None, is_whole: bool
) -> dict[str, Outline | None]:
    """The outline of each file that can have one, by path; None if time ran out. Earlier files are parsed first."""
    shelves = _Shelves(project.cache)
    found: dict[str, Outline | None] = {}
    waiting = []
    for source in sources:
        language = language_of(source.path)
        if language and not source.is_aside and (source.blob or source.edited):
            found[source.path] = shelves.get(f"{source.blob} {language.name}") if source.blob else None
            if found[source.path] is None:
                waiting.append((source, language))

    if seconds is None and len(waiting) >= _WORTH_ANNOUNCING:
        project.listener.progress(f"Outlining {len(waiting)} files")
    started = monotonic()
    try:
        for source, language in waiting:
            if seconds is not None and monotonic() - started >= seconds:
                break
            found[source.path] = _outline(project.repo, source, language, shelves)
    finally:
        shelves.save(prune=is_whole)
    return found


def _outline(repo: Repository, source: Source, language: Language, shelves: _Shelves) -> Outline:
    content = repo.read_up_to(source.blob, MAX_FILE_BYTES) if source.blob else _on_disk(repo, source.path)
    if content is None:
        return Outline(is_aside=True)
    blob = source.blob or fast_import.blob_id(repo, content)
    key = f"{blob} {language.name}"
    outline = shelves.get(key)
    if outline is None:
        from gitext.agents.outline.parser import outline_of

        outline = outline_of(content, language)
        shelves.put(key, outline)
    return outline


def _on_disk(repo: Repository, path: str) -> bytes | None:
    try:
        with open(os.path.join(repo.root or "", path), "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError:
        return None
    return content if len(content) <= MAX_FILE_BYTES else None
