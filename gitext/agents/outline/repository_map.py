"""Makes the map of a repository, and caches that of a clean checkout."""

from __future__ import annotations

import time
from collections.abc import Sequence

from gitext.agents.outline import store
from gitext.agents.outline.layout import Layout, MapLine
from gitext.agents.outline.model import Map, MappedDefinition, MappedFile, MappedFolder, SourceFile
from gitext.agents.outline.ranking import is_supporting
from gitext.agents.outline.sources import list_sources
from gitext.git import work_tree_files
from gitext.project.project import Project
from gitext.text import counted

DEFAULT_BUDGET = 8000
MIN_BUDGET = 200
_KIND = "maps"
_KEPT_SECONDS = 24 * 3600
_SHARE_THAT_MAY_DIFFER = 0.01


def recent_map(project: Project, budget: int, *, seconds: float | None) -> tuple[Map, str | None]:
    """Returns the map of the files here, or else a cached one of nearly the same files with the commit that it shows.

    The next run goes on with whatever `seconds` leaves unparsed.
    """
    latest: tuple[str, Map] | None = project.cache.get(_KIND, _make_cache_key(project, "latest", budget, ()))
    if latest and project.repo.find(latest[0]):
        commit, found = latest
        differing = work_tree_files.changed_paths(project.repo, commit)
        if len(differing) <= found.total_files * _SHARE_THAT_MAY_DIFFER:
            return found, commit if differing else None
    return repository_map(project, budget, seconds=seconds), None


def repository_map(project: Project, budget: int, paths: Sequence[str] = (), *, seconds: float | None = None) -> Map:
    """Maps `paths`, which are relative to the root, in `budget` bytes with room for a closing line break."""
    repo = project.repo
    commit = repo.resolve("HEAD")
    # What a partial clone can show depends on what it has fetched.
    changes = None if work_tree_files.is_partial(repo) else work_tree_files.changed_paths(repo, commit)

    def make() -> Map:
        return _make_map(project, list_sources(repo, commit, paths, changes), budget, paths, seconds)

    if commit is None or changes != []:
        return make()
    # A clean checkout's map follows from its tree, so every fresh worktree can share it.
    key = _make_cache_key(project, repo.tree_of(commit), budget, paths)
    found: Map | None = project.cache.get(_KIND, key)
    if found is None:
        found = make()
        if not found.unparsed:
            project.cache.expire(_KIND, time.time() - _KEPT_SECONDS)
            project.cache.put(_KIND, key, found)
            if repo.root:
                project.cache.put(_KIND, _make_cache_key(project, "latest", budget, paths), (commit, found))
    return found


def _make_map(
    project: Project, listed: list[SourceFile], budget: int, paths: Sequence[str], seconds: float | None
) -> Map:
    listed.sort(key=lambda source: (is_supporting(source.path), source.path.count("/")))
    found = store.load_outlines(project, listed, seconds=seconds, is_whole=not any(paths))
    outlines = {path: outline for path, outline in found.items() if outline}
    unparsed = len(found) - len(outlines)
    for path in outlines.keys() & paths:
        outlines[path] = outlines[path].replace(is_aside=False)

    heading = counted(len(listed), "file") + (f", {unparsed} not parsed yet" if unparsed else "")
    warning = ". Not all is shown; zoom in with: git repo map PATH"
    room = budget - len(heading + warning) - 1
    layout = Layout(listed, outlines)
    lines = layout.choose(max(room, 0))
    truncated = not layout.is_whole()
    text = "\n".join([heading + (warning if truncated else "."), *(line.text for line in lines)])
    folders = [line.path for line in lines if line.path.endswith("/")]
    return Map(
        text=text if room >= 0 else "",
        total_files=len(listed),
        unparsed=unparsed,
        truncated=truncated,
        folders=[MappedFolder(path=path[:-1], files=layout.counts[path]) for path in folders],
        files=_list_mapped_files(lines),
    )


def _list_mapped_files(lines: list[MapLine]) -> list[MappedFile]:
    files: dict[str, list[MappedDefinition]] = {}
    for line in lines:
        if found := line.definition:
            owner = line.parent.definition if line.parent else None
            within = owner.name if owner else None
            shown = MappedDefinition(name=found.name, signature=found.signature, line=found.line, within=within)
            files[line.path].append(shown)
        elif not line.path.endswith("/"):
            files[line.path] = []
    return [MappedFile(path=path, definitions=definitions) for path, definitions in files.items()]


def _make_cache_key(project: Project, content: str, budget: int, paths: Sequence[str]) -> bytes:
    return ascii(
        (content, bool(project.repo.root), work_tree_files.own_attributes(project.repo), budget, [*paths])
    ).encode()
