"""Chooses the lines of the map that fit its budget. A line is shown only below the lines that hold it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gitext.agents.outline.model import Definition, Outline, Source
from gitext.agents.outline.ranking import Ranking, is_supporting
from gitext.text import counted, printable

# How much of the budget may be spent by the end of each of the first steps.
_TOP_FOLDERS, _FOLDERS, _TOP_FILES, _DEFINITIONS = 0.5, 0.3, 0.4, 0.9
# A file's line and one definition's take at least about this much.
_BYTES_PER_FILE = 16
_MISSES_BEFORE_FULL = 50


class Line:
    """A folder (its path ends in a slash), a file, or one of a file's definitions."""

    def __init__(
        self, parent: Line | None, path: str, label: str, definition: Definition | None = None, place: int = 0
    ) -> None:
        self.parent = parent
        self.path = path
        self.definition = definition
        self.place = place
        self.depth: int = parent.depth + 1 if parent else 0
        self.text = "  " * self.depth + printable(label).replace("\n", "\\n")
        self.size = len(self.text.encode()) + 1

    def lineage(self) -> list[Line]:
        """The lines that hold this one, outermost first, and then itself."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def position(self) -> list[tuple[bool, str, int]]:
        """Files come before folders, and definitions in the order of the source."""
        return [(it.path.endswith("/"), it.path, it.place) for it in self.lineage()]


class Layout:
    def __init__(self, sources: Sequence[Source], outlines: Mapping[str, Outline]) -> None:
        self._outlines = outlines
        self._aside = {source.path for source in sources if source.is_aside}
        self._aside |= {path for path, outline in outlines.items() if outline.is_aside}
        self._paths = [source.path for source in sources]
        self.counts = _files_below(self._paths)
        self._own_counts = _files_below(path for path in self._paths if path not in self._aside)
        # A folder that holds nothing but one other folder shares that one's line.
        self._merged = {_above(path) for path, count in self.counts.items() if self.counts[_above(path)] == count}
        self._lines: dict[tuple[str, int | None], Line] = {}
        self._shown: dict[Line, None] = {}
        self._spent = 0

    def choose(self, budget: int) -> list[Line]:
        folders = [path for path in self.counts if path and path not in self._merged and self._is_listed(path)]
        folders.sort(key=lambda path: (self._remoteness(path), -self._own_counts[path], path))
        files = sorted(self._paths, key=lambda path: (self._remoteness(path), not _is_readme(path), path))
        own_files = [path for path in files if path not in self._aside]
        top = os.path.commonpath([f"/{_above(path)}" for path in own_files] or ["/"]).rstrip("/").count("/")
        ranked = Ranking({path: self._outlines[path] for path in own_files if path in self._outlines})
        definitions = ranked.best_definitions(budget // _BYTES_PER_FILE)

        def definition_lines() -> Iterator[Line]:
            return (self._definition(*found) for found in definitions)

        self._spend((self._entry(path) for path in folders if not self._holder(path)), budget * _TOP_FOLDERS)
        self._spend(map(self._entry, folders), budget * _FOLDERS)
        self._spend((self._entry(path) for path in own_files if path.count("/") == top), budget * _TOP_FILES)
        self._spend(definition_lines(), budget * _DEFINITIONS)
        self._spend(map(self._entry, [*folders, *own_files]), budget)
        self._spend(definition_lines(), budget)
        spare = (path for path in files if path in self._aside and self._is_listed(path))
        self._spend(map(self._entry, spare), budget)
        return sorted(self._shown, key=Line.position)

    def is_whole(self) -> bool:
        """Whether every file and definition that is not set aside was chosen."""
        own_files = [path for path in self._paths if path not in self._aside]
        if any(self._lines.get((path, None)) not in self._shown for path in own_files):
            return False
        defined = sum(len(self._outlines[path].definitions()) for path in own_files if path in self._outlines)
        return defined == sum(line.definition is not None for line in self._shown)

    def _spend(self, lines: Iterable[Line], limit: float) -> None:
        misses = 0
        for line in lines:
            new = [needed for needed in line.lineage() if needed not in self._shown]
            cost = sum(needed.size for needed in new)
            if self._spent + cost <= limit:
                self._spent += cost
                self._shown |= dict.fromkeys(new)
            elif new and (misses := misses + 1) == _MISSES_BEFORE_FULL:
                return

    def _remoteness(self, path: str) -> int:
        return path.count("/") + (2 if is_supporting(path) else 0) + (1 if "/_" in path else 0)

    def _is_listed(self, path: str) -> bool:
        """A folder in which everything is set aside is one line."""
        holder = self._holder(path)
        return not holder or self._own_counts[holder] > 0

    def _holder(self, path: str) -> str:
        folder = _above(path)
        while folder and folder in self._merged:
            folder = _above(folder)
        return folder

    def _entry(self, path: str) -> Line:
        if (path, None) not in self._lines:
            holder = self._holder(path)
            label = path[len(holder) :]
            if path.endswith("/"):
                remark = "" if self._own_counts[path] else ", not outlined"
                label += f" ({counted(self.counts[path], 'file')}{remark})"
            self._lines[path, None] = Line(self._entry(holder) if holder else None, path, label)
        return self._lines[path, None]

    def _definition(self, path: str, definitions: list[Definition], place: int) -> Line:
        if (path, place) not in self._lines:
            found = definitions[place]
            parent = self._entry(path) if found.owner is None else self._definition(path, definitions, found.owner)
            self._lines[path, place] = Line(parent, path, found.signature, found, place)
        return self._lines[path, place]


def _above(path: str) -> str:
    """The folder that holds a file or folder, with its slash; "" for the root."""
    return path[: path.rfind("/", 0, -1) + 1]


def _files_below(paths: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for folder, count in Counter(map(_above, paths)).items():
        while folder:
            counts[folder] += count
            folder = _above(folder)
    return counts


def _is_readme(path: str) -> bool:
    return path.rpartition("/")[2].lower().startswith("readme")
