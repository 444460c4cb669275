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
_SHARE_THAT_MAY_DIFFER = 0.01


def recent_map(project: Project, budget: int, *, seconds: float | None) -> tuple[Map, str | None]:
    """The map of the files here, or else one of nearly the same files with the commit that it shows.

    What `seconds` leaves unparsed, the next run goes on with.
    """
    latest: tuple[str, Map] | None = project.cache.get(_KIND, _key(project, "latest", budget, ()))
    if latest and project.repo.find(latest[0]):
        commit, found = latest
        differing = surveying.changed(project.repo, commit)
        if len(differing) <= found.total_files * _SHARE_THAT_MAY_DIFFER:
            return found, commit if differing else None
    return repository_map(project, budget, seconds=seconds), None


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
    key = _key(project, repo.tree_of(commit), budget, paths)
    found: Map | None = project.cache.get(_KIND, key)
    if found is None:
        found = make()
        if not found.unparsed:
            project.cache.expire(_KIND, time.time() - _KEPT_SECONDS)
            project.cache.put(_KIND, key, found)
            if repo.root:
                project.cache.put(_KIND, _key(project, "latest", budget, paths), (commit, found))
    return found


def _key(project: Project, content: str, budget: int, paths: Sequence[str]) -> bytes:
    return ascii((content, bool(project.repo.root), surveying.own_attributes(project.repo), budget, [*paths])).encode()
