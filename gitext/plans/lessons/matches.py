"""Finds the lessons that concern files, most hits first. Hooks call this, so it imports next to nothing."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Sequence

from gitext import digests, files
from gitext.plans.lessons import index, patterns
from gitext.plans.lessons.model import LessonMatch
from gitext.project.project import Project

LIMIT = 10


def for_files(
    project: Project, paths: Sequence[str], limit: int = LIMIT, *, without: Container[str] = ()
) -> list[LessonMatch]:
    """`paths` are relative to the repository's root, and need not exist."""
    joined = "\0".join(paths)
    return _first(project, lambda row: row[0] not in without and _names_any(row, paths, joined), limit)


def for_patterns(project: Project, globs: Sequence[str], limit: int = LIMIT) -> list[LessonMatch]:
    """The lessons that could concern a file which these globs allow, now or once it is written."""
    plain_files, areas = [], []
    for segments in (it for glob in globs if not glob.startswith("!") for it in _alternatives(glob)):
        area = _area(project, segments)
        if patterns.is_plain(path := "/".join(area)):
            plain_files.append(path)
        else:
            areas.append((patterns.stem(area), area))
    joined = "\0".join(plain_files)
    return _first(project, lambda row: _names_any(row, plain_files, joined) or _reaches_any(project, row, areas), limit)


def not_yet_shown(
    project: Project, paths: Sequence[str], key: str | None = None, limit: int = LIMIT
) -> list[LessonMatch]:
    """Like `for_files`, but gives each lesson once: for a key such as an agent's session, else for this worktree."""
    if key is None:
        # Git deletes this folder with the worktree.
        memory = os.path.join(project.repo.git_dir, "gitext-lessons-shown")
    else:
        memory = project.state("lessons-shown", digests.sha256(os.fsencode(key)).hex()[:32])
    shown = files.read_line(memory).split()
    found = for_files(project, paths, limit, without=set(shown))
    if found:
        files.write_atomically(memory, os.fsencode("\n".join([*shown, *(it.slug for it in found)])))
    return found


def _alternatives(glob: str) -> list[patterns.Segments]:
    try:
        return patterns.alternatives(glob + "**" if glob.endswith("/") else glob)
    except ValueError:
        return patterns.alternatives(glob.partition("{")[0] + "*/**")


def _area(project: Project, segments: patterns.Segments) -> patterns.Segments:
    """Spells out that a folder covers what is below it. Unless HEAD knows better, a name with a dot is a file's."""
    path = "/".join(segments)
    found = project.repo.find(f"HEAD:{path}") if patterns.is_plain(path) else None
    is_file = found.kind == "blob" if found else "." in segments[-1][1:]
    return segments if is_file else (*segments, patterns.ANY_DEPTH)


def _first(project: Project, concerns: Callable[[index.Row], bool], limit: int) -> list[LessonMatch]:
    found: list[LessonMatch] = []
    for row in index.rows(project):
        if len(found) == limit:
            break
        if concerns(row):
            found.append(index.match_of(row))
    return found


def _names_any(row: index.Row, paths: Sequence[str], joined: str) -> bool:
    for position, needle in enumerate(row[2]):
        if needle not in joined:
            continue
        wanted, unwanted = index.globs_of(row)
        named = (path for path in paths if needle in path and patterns.matches(wanted[position], path))
        if any(not any(patterns.matches(exclusion, path) for exclusion in unwanted) for path in named):
            return True
    return False


def _reaches_any(project: Project, row: index.Row, areas: list[tuple[str, patterns.Segments]]) -> bool:
    for position, stem in enumerate(row[3]):
        for area_stem, area in areas:
            if not (stem.startswith(area_stem) or area_stem.startswith(stem)):
                continue
            wanted, unwanted = index.globs_of(row)
            is_excluded = any(patterns.matches(exclusion, "/".join(area)) for exclusion in unwanted)
            # The widest reading comes first, as it spares most lessons a question to git.
            if is_excluded or not patterns.may_share_a_path((*wanted[position], patterns.ANY_DEPTH), area):
                continue
            if patterns.may_share_a_path(_area(project, wanted[position]), area):
                return True
    return False
