"""Finds the lessons that concern files, most hits first."""

from __future__ import annotations

import itertools
import math
import os
import time
from collections.abc import Container, Iterable, Sequence

from gitext import files
from gitext.plans.lessons import index
from gitext.plans.lessons.model import LessonMatch
from gitext.project import globs
from gitext.project.globs import ANY_DEPTH, PathMatcher, Segments
from gitext.project.project import Project

LIMIT = 10
MAX_HINT_SECONDS = 0.5
"""The processor time for which a hook matches. One lesson from another clone may stand for 10,000 patterns."""


def for_files(
    project: Project,
    paths: Sequence[str],
    limit: int = LIMIT,
    *,
    without: Container[str] = (),
    seconds: float = math.inf,
) -> list[LessonMatch]:
    """Returns the lessons for paths, which count from the repository's root and need not exist.

    After `seconds` of processor time it returns those that it has found.
    """
    rows = index.rows(project)
    named = _NamedFiles(paths, seconds)
    return _first_matches((row for row in rows if row.slug not in without and named.concern(row)), limit)


def for_patterns(project: Project, patterns: Sequence[str], limit: int = LIMIT) -> list[LessonMatch]:
    """Returns the lessons that could concern a file which these globs allow, now or once it is written."""
    plain_files, areas = [], []
    for pattern in patterns:
        if pattern.startswith("!"):
            continue
        for segments in globs.parse_for_comparing(pattern + ANY_DEPTH if pattern.endswith("/") else pattern):
            area = _extend_folder(project, segments)
            if globs.is_plain(path := "/".join(area)):
                plain_files.append(path)
            else:
                areas.append((globs.literal_prefix(area), area))
    named = _NamedFiles(plain_files)
    rows = index.rows(project)
    return _first_matches((row for row in rows if named.concern(row) or _reaches_any(project, row, areas)), limit)


def not_yet_shown(
    project: Project, paths: Sequence[str], key: str | None = None, limit: int = LIMIT
) -> list[LessonMatch]:
    """Returns the lessons that a hook shows, each once: by a key such as an agent's session, else in this worktree."""
    if key is None:
        # Git deletes this folder with the worktree.
        memory = os.path.join(project.repo.git_dir, "gitext-lessons-shown")
    elif index.is_empty(project):
        return []
    else:
        # The commit-msg hook has no key, and loading OpenSSL would cost it 4 ms.
        import hashlib

        memory = project.state("lessons-shown", hashlib.sha256(os.fsencode(key)).hexdigest()[:32])
    shown = files.read_line(memory).split()
    found = for_files(project, paths, limit, without=set(shown), seconds=MAX_HINT_SECONDS)
    if found:
        files.write_atomically(memory, os.fsencode("\n".join([*shown, *(lesson.slug for lesson in found)])))
    return found


class _NamedFiles:
    """Some paths, against which one lesson after another is tried."""

    def __init__(self, paths: Sequence[str], seconds: float = math.inf) -> None:
        self._paths = paths
        self._joined = "".join(f"\0{path}" for path in paths)
        self._deadline = time.process_time() + seconds

    def concern(self, row: index.Row) -> bool:
        """Says whether the lesson names one of the paths. Its literal text rules most lessons out at once."""
        unpacked = None
        for position, (literal, prefix) in enumerate(zip(row.literals, row.prefixes, strict=True)):
            if literal in self._joined and f"\0{prefix}" in self._joined and self._has_time():
                wanted, unwanted = unpacked = unpacked or index.globs_of(row)
                if self._has_match(literal, wanted[position], unwanted):
                    return True
        return False

    def _has_match(self, literal: str, wanted: Segments, unwanted: list[Segments]) -> bool:
        matcher = PathMatcher([wanted])
        candidates = (path for path in self._paths if literal in path and self._has_time())
        return any(matcher.matches(path) and not self._may_be_excluded(path, unwanted) for path in candidates)

    def _may_be_excluded(self, path: str, unwanted: list[Segments]) -> bool:
        return any(not self._has_time() or PathMatcher([segments]).matches(path) for segments in unwanted)

    def _has_time(self) -> bool:
        return time.process_time() < self._deadline


def _first_matches(rows: Iterable[index.Row], limit: int) -> list[LessonMatch]:
    return [index.match_of(row) for row in itertools.islice(rows, limit)]


def _extend_folder(project: Project, segments: Segments) -> Segments:
    """Appends ANY_DEPTH to a glob that names a folder. Unless HEAD knows better, a name with a dot is a file's."""
    path = "/".join(segments)
    found = project.repo.find(f"HEAD:{path}") if globs.is_plain(path) else None
    is_file = found.kind == "blob" if found else "." in segments[-1][1:]
    return segments if is_file else (*segments, ANY_DEPTH)


def _reaches_any(project: Project, row: index.Row, areas: list[tuple[str, Segments]]) -> bool:
    """Says whether the lesson could name a file in one of the areas, each of which comes with its literal prefix."""
    for position, prefix in enumerate(row.prefixes):
        for area_prefix, area in areas:
            if not (prefix.startswith(area_prefix) or area_prefix.startswith(prefix)):
                continue
            wanted, unwanted = index.globs_of(row)
            is_excluded = PathMatcher(unwanted).matches("/".join(area))
            # The widest reading comes first, as it spares most lessons a question to git.
            if is_excluded or not globs.may_share_a_path((*wanted[position], ANY_DEPTH), area):
                continue
            if globs.may_share_a_path(_extend_folder(project, wanted[position]), area):
                return True
    return False
