"""Finds the lessons that need attention."""

from __future__ import annotations

import bisect
import itertools
from typing import Literal

from gitext.git import trees
from gitext.plans.lessons import store
from gitext.project import globs
from gitext.project.project import Project
from gitext.value import Value

REPEATED = 2


class LessonFinding(Value):
    slug: str
    kind: Literal["unmatched", "repeated"]
    problem: str


def check(project: Project) -> list[LessonFinding]:
    """Finds lessons with repeated hits, and globs that match no file in HEAD or on the default branch."""
    tips = {project.repo.resolve("HEAD"), project.default_tip()}
    lessons = store.read_all(project)
    wanted = (glob for lesson in lessons for glob in lesson.text.paths if not glob.startswith("!"))
    starts = {"/".join(globs.leading_folders(segments)) for glob in wanted for segments in globs.parse(glob)}
    paths = sorted({path for tip in tips if tip for path in trees.paths_at(project.repo, tip, starts)})
    found = []
    for lesson in lessons:
        dead = [glob for glob in lesson.text.paths if not glob.startswith("!") and not _matches_any_file(glob, paths)]
        problems = [f"{glob} matches no file." for glob in dead] if lesson.text.paths else ["It has no paths."]
        found += [LessonFinding(slug=lesson.slug, kind="unmatched", problem=problem) for problem in problems]
        if lesson.hits >= REPEATED:
            advice = f"It has {lesson.hits} hits. Turn it into a check, then remove it."
            found.append(LessonFinding(slug=lesson.slug, kind="repeated", problem=advice))
    return found


def _matches_any_file(glob: str, sorted_paths: list[str]) -> bool:
    for segments in globs.parse(glob):
        prefix, literal = globs.literal_prefix(segments), globs.longest_literal(segments)
        start = bisect.bisect_left(sorted_paths, prefix)
        end = bisect.bisect_left(sorted_paths, f"{prefix}\U0010ffff")
        matcher = globs.PathMatcher([segments])
        if any(literal in path and matcher.matches(path) for path in itertools.islice(sorted_paths, start, end)):
            return True
    return False
