"""Gives the map of a repository, which for a clean checkout is made only once."""

from __future__ import annotations

import time

from gitext.git import surveying
from gitext.outline.model import Map
from gitext.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

DEFAULT_BUDGET = 8000
MIN_BUDGET = 200
_KIND = "maps"
_KEPT_SECONDS = 24 * 3600


def rendered_map(project: Project, budget: int, *, seconds: float | None) -> str:
    """The map as text of at most `budget` bytes. What `seconds` leaves unparsed, the next run goes on with."""
    return repository_map(project, budget, seconds=seconds).text


def repository_map(project: Project, budget: int, paths: Sequence[str] = (), *, seconds: float | None = None) -> Map:
    """`paths` are relative to the root. The budget leaves room for a closing line break."""
    repo = project.repo
    commit = repo.resolve("HEAD")
    # What a partial clone can show depends on what it has fetched.
    changes = None if surveying.is_partial(repo) else surveying.changed(repo, commit)

    def make() -> Map:
        from gitext.outline.making import made
        from gitext.outline.sources import sources

        return made(project, sources(repo, commit, paths, changes), budget, paths, seconds)

    if commit is None or changes != []:
        return make()
    # A clean checkout's map follows from its tree, so every fresh worktree can share it.
    key = ascii((repo.tree_of(commit), bool(repo.root), surveying.own_attributes(repo), budget, [*paths])).encode()
    found: Map | None = project.cache.get(_KIND, key)
    if found is None:
        found = make()
        if not found.unparsed:
            project.cache.expire(_KIND, time.time() - _KEPT_SECONDS)
            project.cache.put(_KIND, key, found)
    return found
