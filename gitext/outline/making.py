"""Makes a map from a list of files."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.outline import store
from gitext.outline.layout import Layout, Line
from gitext.outline.model import Map, MappedDefinition, MappedFile, MappedFolder, Source
from gitext.outline.ranking import is_supporting
from gitext.project import Project
from gitext.text import counted


def made(project: Project, listed: list[Source], budget: int, paths: Sequence[str], seconds: float | None) -> Map:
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
