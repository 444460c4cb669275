"""Makes the map of a repository."""

from __future__ import annotations

import time
from collections.abc import Sequence

from gitext.git import surveying
from gitext.outline.layout import Layout, Line
from gitext.outline.model import Map, MappedDefinition, MappedFile, MappedFolder, Source
from gitext.outline.ranking import is_supporting
from gitext.outline.sources import changed, sources
from gitext.project import Project
from gitext.text import counted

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
    changes = None if surveying.is_partial(repo) else changed(repo, commit)
    if commit is None or changes != []:
        return _made(project, sources(repo, commit, paths, changes), budget, paths, seconds)
    # A clean checkout's map follows from its tree, so every fresh worktree can share it.
    key = ascii((repo.tree_of(commit), bool(repo.root), surveying.own_attributes(repo), budget, [*paths])).encode()
    found: Map | None = project.cache.get(_KIND, key)
    if found is None:
        found = _made(project, sources(repo, commit, paths, changes), budget, paths, seconds)
        if not found.unparsed:
            project.cache.expire(_KIND, time.time() - _KEPT_SECONDS)
            project.cache.put(_KIND, key, found)
    return found


def _made(project: Project, listed: list[Source], budget: int, paths: Sequence[str], seconds: float | None) -> Map:
    from gitext.outline import store

    listed.sort(key=lambda source: (is_supporting(source.path), source.path.count("/")))
    found = store.outlines(project, listed, seconds=seconds, is_whole=not any(paths))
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
        files=_files(lines),
    )


def _files(lines: list[Line]) -> list[MappedFile]:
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
