"""Puts definitions in the order of their use to a newcomer: what other files import comes first."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping

from gitext.agents.outline.model import Definition, FileOutline

_SUPPORTING = re.compile(
    r"(^|/)(tests?|testing|__tests__|specs?|e2e|testdata|fixtures|examples?|samples?|bench(es|marks?)?|migrations)/"
    r"|(^|/)(test_|conftest\.)|[._](test|spec|stories)\.\w+$|^\."
)
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "lib")
# A word in an import that could be either is far more often the module.
_MODULE_SHARE = 10


def is_supporting(path: str) -> bool:
    """Tells whether the path is a test, an example or the like, and not the product."""
    return bool(_SUPPORTING.search(path))


class Ranking:
    """Ranks by imports. They are matched by word, so all definitions and modules of one name share its importers."""

    def __init__(self, outlines: Mapping[str, FileOutline]) -> None:
        self._outlines = outlines
        imports = Counter(" ".join(outline.imports for outline in outlines.values()).split())
        definers = Counter(" ".join(outline.names for outline in outlines.values()).split())
        modules = Counter(map(_name_module, outlines))
        self._uses = {
            name: imports[name] / (definers[name] + _MODULE_SHARE * modules[name])
            for name in imports
            if name in definers
        }
        self._module_uses = {module: imports[module] / count for module, count in modules.items()}

    def best_definitions(self, file_limit: int) -> list[tuple[str, list[Definition], int]]:
        """Lists the definitions of the best files, best first.

        Each is given as its file's path, its file's definitions, and its place among those.
        """
        weights = {path: self._weigh_file(path) for path, outline in self._outlines.items() if outline.table}
        scored = []
        for path in sorted(weights, key=lambda path: (-weights[path], path))[:file_limit]:
            definitions = self._outlines[path].definitions()
            merits = [self._rate_definition(definition, definitions) for definition in definitions]
            places = sorted(range(len(definitions)), key=lambda place: -merits[place])
            # Each further definition of a file counts for less, so that no file takes the whole map.
            for earlier, place in enumerate(places):
                scored.append((-weights[path] * merits[place] / (2 + earlier), path, place, definitions))
        scored.sort(key=lambda score: score[:3])
        return [(path, definitions, place) for _, path, place, definitions in scored]

    def _weigh_file(self, path: str) -> float:
        names = self._uses.keys() & self._outlines[path].names.split()
        uses = self._module_uses[_name_module(path)] + math.fsum(self._uses[name] for name in names)
        return math.log(2 + uses) * (0.03 if is_supporting(path) else 1)

    def _rate_definition(self, definition: Definition, siblings: list[Definition]) -> float:
        if not definition.public:
            return 0.1
        if definition.owner is not None:
            return 0.5 * self._rate_definition(siblings[definition.owner], siblings)
        merit = 1 + math.log(1 + self._uses.get(definition.name, 0)) / 2
        return merit * (0.3 if definition.name.isupper() else 1)


def _name_module(path: str) -> str:
    """Returns the word by which other files import this one."""
    folder, _, name = path.rpartition("/")
    stem = name.partition(".")[0]
    if stem in _NAMED_BY_FOLDER or name.endswith(".go"):
        stem = folder.rpartition("/")[2]
    return stem.rpartition("-")[2]
