"""Chooses the lines of the map that fit its budget. A line is shown only below the lines that hold it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gitext.agents.outline.model import Definition, FileOutline, SourceFile
from gitext.agents.outline.ranking import Ranking, is_supporting
from gitext.text import counted, printable

# How much of the budget may be spent by the end of each of the first steps.
_TOP_FOLDERS, _FOLDERS, _TOP_FILES, _DEFINITIONS = 0.5, 0.3, 0.4, 0.9
# A file's line and one definition's take at least about this much.
_BYTES_PER_FILE = 16
_MISSES_BEFORE_FULL = 50


class MapLine:
    """A folder (its path ends in a slash), a file, or one of a file's definitions."""

    def __init__(
        self, parent: MapLine | None, path: str, label: str, definition: Definition | None = None, place: int = 0
    ) -> None:
        self.parent = parent
        self.path = path
        self.definition = definition
        self.place = place
        self.depth: int = parent.depth + 1 if parent else 0
        self.text = "  " * self.depth + printable(label).replace("\n", "\\n")
        self.size = len(self.text.encode()) + 1

    def list_lineage(self) -> list[MapLine]:
        """Lists the lines that hold this one, outermost first, and then this one."""
        return [*self.parent.list_lineage(), self] if self.parent else [self]

    def position(self) -> list[tuple[bool, str, int]]:
        """Returns the sort key: files come before folders, and definitions in the order of the source."""
        return [(line.path.endswith("/"), line.path, line.place) for line in self.list_lineage()]


class Layout:
    def __init__(self, sources: Sequence[SourceFile], outlines: Mapping[str, FileOutline]) -> None:
        self._outlines = outlines
        self._aside = {source.path for source in sources if source.is_aside}
        self._aside |= {path for path, outline in outlines.items() if outline.is_aside}
        self._paths = [source.path for source in sources]
        self.counts = _count_files_below(self._paths)
        self._own_counts = _count_files_below(path for path in self._paths if path not in self._aside)
        # A folder that holds nothing but one other folder shares that one's line.
        self._merged = {
            _find_parent(path) for path, count in self.counts.items() if self.counts[_find_parent(path)] == count
        }
        self._lines: dict[tuple[str, int | None], MapLine] = {}
        self._shown: dict[MapLine, None] = {}
        self._spent = 0

    def choose(self, budget: int) -> list[MapLine]:
        """Returns the most useful lines that fit into `budget` bytes, in the order in which they are shown."""
        folders = [path for path in self.counts if path and path not in self._merged and self._is_listed(path)]
        folders.sort(key=lambda path: (self._measure_remoteness(path), -self._own_counts[path], path))
        files = sorted(self._paths, key=lambda path: (self._measure_remoteness(path), not _is_readme(path), path))
        own_files = [path for path in files if path not in self._aside]
        top = os.path.commonpath([f"/{_find_parent(path)}" for path in own_files] or ["/"]).rstrip("/").count("/")
        ranked = Ranking({path: self._outlines[path] for path in own_files if path in self._outlines})
        definitions = ranked.best_definitions(budget // _BYTES_PER_FILE)

        def make_definition_lines() -> Iterator[MapLine]:
            return (self._make_definition_line(*found) for found in definitions)

        self._spend(
            (self._make_path_line(path) for path in folders if not self._find_holder(path)), budget * _TOP_FOLDERS
        )
        self._spend(map(self._make_path_line, folders), budget * _FOLDERS)
        self._spend((self._make_path_line(path) for path in own_files if path.count("/") == top), budget * _TOP_FILES)
        self._spend(make_definition_lines(), budget * _DEFINITIONS)
        self._spend(map(self._make_path_line, [*folders, *own_files]), budget)
        self._spend(make_definition_lines(), budget)
        spare = (path for path in files if path in self._aside and self._is_listed(path))
        self._spend(map(self._make_path_line, spare), budget)
        return sorted(self._shown, key=MapLine.position)

    def is_whole(self) -> bool:
        """Tells whether every file and definition that is not set aside was chosen."""
        own_files = [path for path in self._paths if path not in self._aside]
        if any(self._lines.get((path, None)) not in self._shown for path in own_files):
            return False
        defined = sum(len(self._outlines[path].definitions()) for path in own_files if path in self._outlines)
        return defined == sum(line.definition is not None for line in self._shown)

    def _spend(self, lines: Iterable[MapLine], limit: float) -> None:
        """Shows each of the lines that still fits, until the map has `limit` bytes."""
        misses = 0
        for line in lines:
            new = [needed for needed in line.list_lineage() if needed not in self._shown]
            cost = sum(needed.size for needed in new)
            if self._spent + cost <= limit:
                self._spent += cost
                self._shown |= dict.fromkeys(new)
            elif new and (misses := misses + 1) == _MISSES_BEFORE_FULL:
                return

    def _measure_remoteness(self, path: str) -> int:
        return path.count("/") + (2 if is_supporting(path) else 0) + (1 if "/_" in path else 0)

    def _is_listed(self, path: str) -> bool:
        """Tells whether the path may get a line. A folder in which everything is set aside is one line."""
        holder = self._find_holder(path)
        return not holder or self._own_counts[holder] > 0

    def _find_holder(self, path: str) -> str:
        """Returns the nearest folder above the path that has a line of its own, or ""."""
        folder = _find_parent(path)
        while folder and folder in self._merged:
            folder = _find_parent(folder)
        return folder

    def _make_path_line(self, path: str) -> MapLine:
        if (path, None) not in self._lines:
            holder = self._find_holder(path)
            label = path[len(holder) :]
            if path.endswith("/"):
                remark = "" if self._own_counts[path] else ", not outlined"
                label += f" ({counted(self.counts[path], 'file')}{remark})"
            self._lines[path, None] = MapLine(self._make_path_line(holder) if holder else None, path, label)
        return self._lines[path, None]

    def _make_definition_line(self, path: str, definitions: list[Definition], place: int) -> MapLine:
        if (path, place) not in self._lines:
            found = definitions[place]
            parent = (
                self._make_path_line(path)
                if found.owner is None
                else self._make_definition_line(path, definitions, found.owner)
            )
            self._lines[path, place] = MapLine(parent, path, found.signature, found, place)
        return self._lines[path, place]


def _find_parent(path: str) -> str:
    """Returns the folder that holds a file or folder, with its slash, or "" for the root."""
    return path[: path.rfind("/", 0, -1) + 1]


def _count_files_below(paths: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for folder, count in Counter(map(_find_parent, paths)).items():
        while folder:
            counts[folder] += count
            folder = _find_parent(folder)
    return counts


def _is_readme(path: str) -> bool:
    return path.rpartition("/")[2].lower().startswith("readme")
