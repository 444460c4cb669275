"""Translates between pytest's node ids and the dotted names in its JUnit report.

pytest reports `tests/a/test_b.py::TestC::test_d[x]` with the classname `tests.a.test_b.TestC` and the name `test_d[x]`.
A file or folder that it could not collect has no classname, and its dotted path as the name. The dotted path starts at
pytest's rootdir, which may be any folder of the work tree.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from gitext import files
from gitext.checks import inputs
from gitext.checks.junit import Case
from gitext.checks.masking import MASK

_LONGEST_PARAMETERS = 200
# With `--dist loadgroup`, pytest-xdist adds the group's name to a test's, but selects no test by it.
_XDIST_GROUP = re.compile(r"@[^\]]*$")


def find_node_ids(cases: Sequence[Case], root: str, paths: Iterable[str], command: str) -> dict[Case, str]:
    """Returns the node id of each case whose file is among `paths`. The ids start at the top of the work tree."""
    places = _index_places(cases, paths)
    named = _find_named_paths(command)
    found = {case: _find_node_id(case, root, places, named) for case in cases}
    return {case: node_id for case, node_id in found.items() if node_id}


def select_cases(node_id: str, cases: Sequence[Case]) -> list[Case]:
    """Returns the cases that a node id selects: one test, each of its parameters, or all in a class, file or folder."""
    address, bracket, parameters = node_id.partition("[")
    path, *names = address.split("::")
    for dotted_path in _spell_from_each_folder(path):
        wanted = ".".join([dotted_path, *names]) + bracket + parameters
        if found := [case for case in cases if _is_within(case, wanted)]:
            return found
    return []


def lacks_module(test: str, root: str) -> bool:
    """Tells whether this is the node id of a test whose Python file is not in the work tree."""
    path, separator, _ = test.partition("::")
    return bool(separator) and path.endswith(".py") and not os.path.isfile(os.path.join(root, path))


def make_argument(test: str, root: str, command: str) -> str:
    """Returns a node id in the form that pytest will find. Any other test's name stays as it is.

    A command that names a folder above the test, as `cd api && pytest "$@"`, may run in either place.
    """
    path, separator, _ = test.partition("::")
    place = os.path.join(root, path)
    if not (os.path.isfile(place) if separator or path.endswith(".py") else os.path.isdir(place)):
        return test
    if any(path.startswith(f"{folder}/") for folder in _find_named_paths(command)):
        return os.path.join(os.path.realpath(root), test)
    # pytest reads more arguments from the file that follows an @.
    return f"./{test}" if test.startswith(("-", "@")) else test


def _find_node_id(case: Case, root: str, places: dict[str, list[str]], named: Collection[str]) -> str | None:
    if not case.classname:
        return _choose_place(places.get(case.name, []), root, named, "")
    name = _XDIST_GROUP.sub("", case.name)
    function, _, parameters = name.partition("[")
    if len(parameters) > _LONGEST_PARAMETERS or MASK.decode() in parameters:
        name = function
    parts = case.classname.split(".")
    for length in range(len(parts), 0, -1):
        candidates = places.get(".".join(parts[:length]), [])
        modules = [path for path in candidates if os.path.isfile(os.path.join(root, path))]
        if path := _choose_place(modules, root, named, function):
            return "::".join([path, *parts[length:], name])
    return None


def _choose_place(paths: Sequence[str], root: str, named: Collection[str], function: str) -> str | None:
    """Picks one of the paths that have the same dotted name, as `api/tests/test_a.py` and `web/tests/test_a.py` do."""

    def rank(path: str) -> tuple[bool, bool, int]:
        is_named = any(f"{path}/".startswith(f"{place}/") for place in named)
        has_function = not function or function.encode() in (files.read_bytes(os.path.join(root, path)) or b"")
        return not is_named, not has_function, path.count("/")

    return min(paths, key=rank) if len(paths) > 1 else next(iter(paths), None)


def _index_places(cases: Sequence[Case], paths: Iterable[str]) -> dict[str, list[str]]:
    """Lists the files and folders that the cases could be in, under each dotted name that pytest could give them."""
    places = set(paths)
    for folder in {os.path.dirname(path) for path in places}:
        while folder:
            places.add(folder)
            folder = os.path.dirname(folder)
    parts = {part for case in cases for part in (case.classname or case.name).split(".")}
    index: dict[str, list[str]] = {}
    for place in sorted(place for place in places if _spell_path(place).rpartition(".")[2] in parts):
        for dotted_path in _spell_from_each_folder(place):
            index.setdefault(dotted_path, []).append(place)
    return index


def _find_named_paths(command: str) -> set[str]:
    return {os.path.normpath(word) for word in inputs.words(command)}


def _spell_from_each_folder(path: str) -> Iterator[str]:
    """Yields a path's dotted name for each folder that could be the rootdir, from the top down."""
    while path:
        yield _spell_path(path)
        path = path.partition("/")[2]


def _spell_path(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")


def _is_within(case: Case, dotted_name: str) -> bool:
    # A doctest's name has dots in it, and yet `pkg.m.C.method` is not part of `pkg.m.C`. So the classname decides.
    if f"{case.classname or case.name}.".startswith(f"{dotted_name}."):
        return True
    own = f"{case.classname}.{_XDIST_GROUP.sub('', case.name)}"
    return dotted_name in (own, own.partition("[")[0])
