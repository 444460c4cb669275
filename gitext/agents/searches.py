"""Works out which denied files a search would print.

A search of a folder is ordinary work, and most projects hold a `.env`. So a file counts only if the tool would open it
and it has a line that the pattern matches.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator, Sequence

from gitext.agents.denied_paths import DeniedPaths
from gitext.agents.places import Places
from gitext.agents.shell.model import Search

MAX_ENTRIES = 10_000
# Git compares without walking the folders, so the hook must not spend long on that either.
MAX_COMPARED_ENTRIES = 1000
MAX_FILES = 200

# These hold many files, and none of the project's own secrets.
_SKIPPED_FOLDERS = frozenset({".git", "node_modules", "site-packages", "__pycache__"})
_SYNTAX_OPTIONS = {"basic": "-G", "extended": "-E", "fixed": "-F", "perl": "-P"}


def list_printed(paths: Sequence[str], search: Search, denied: DeniedPaths, places: Places) -> list[str]:
    """Lists the denied files, among these paths or below them, of which the search would print a line."""
    if search.patterns == ():
        return []
    folders = [os.path.realpath(path) for path in paths if os.path.isdir(path)]
    named = [path for path in paths if os.path.isfile(path) and denied.covers(path)]
    opened = {os.path.realpath(path): "" for path in named if not _is_left_out(search, path, os.path.basename(path))}
    # Unless the project adds to them, the denied files are all hidden ones.
    if search.is_recursive and (search.sees_hidden or search.globs or denied.added):
        for path, below in _walk(folders, denied, MAX_COMPARED_ENTRIES if search.comparison else MAX_ENTRIES):
            if len(opened) < MAX_FILES and not _is_left_out(search, path, below):
                opened[path] = below
    if search.comparison:
        return places.list_differing(paths[0], search.comparison, list(opened)) if opened else []
    return [path for path in _list_matching(list(opened), search) if not _is_unseen(search, path, opened[path], places)]


def _walk(roots: Sequence[str], denied: DeniedPaths, entries_left: int) -> Iterator[tuple[str, str]]:
    """Yields each denied file, and its path from the root. The nearest come first, as a limit may end the walk."""
    named = [(root, place) for root in roots for place in denied.list_named_places(root)]
    waiting = deque((root, place) for root, place in named if place.startswith(root + os.sep))
    waiting.extendleft((root, root) for root in roots)
    while waiting and entries_left > 0:
        root, folder = waiting.popleft()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            continue
        entries_left -= len(entries) + 10
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in _SKIPPED_FOLDERS:
                    waiting.append((root, entry.path))
            elif denied.lists(entry.path) and entry.is_file(follow_symlinks=False):
                yield entry.path, os.path.relpath(entry.path, root)


def _is_left_out(search: Search, path: str, below: str) -> bool:
    """Tells whether the search's own filters pass over the file."""
    wanted = [glob for glob in search.globs if not glob.startswith("!")]
    unwanted = [glob[1:] for glob in search.globs if glob.startswith("!")]
    if search.extensions and not wanted and path.rpartition(".")[2] not in search.extensions:
        return True
    return _matches_any(unwanted, path, below) or (bool(wanted) and not _matches_any(wanted, path, below))


def _matches_any(globs: Sequence[str], path: str, below: str) -> bool:
    if not globs:
        return False
    from gitext.project.globs import Globs

    # A glob with folders in it may count from above the searched one.
    return any(Globs([f"**/{glob}"]).matches(path[1:] if "/" in glob.strip("/") else below) for glob in globs)


def _list_matching(paths: list[str], search: Search) -> list[str]:
    if search.patterns is None or not paths:
        return paths
    from gitext.git import grep

    switches = {"-i": search.ignores_case, "-w": search.whole_words, "-v": search.is_inverted}
    options = [_SYNTAX_OPTIONS[search.syntax], *(option for option, is_on in switches.items() if is_on)]
    return grep.list_matching(paths, search.patterns, options)


def _is_unseen(search: Search, path: str, below: str, places: Places) -> bool:
    """Tells whether the tool skips the file as hidden, ignored or untracked. It skips none that it was given."""
    if not below:
        return False
    if search.only_tracked:
        return not places.is_tracked(places.place(path))
    if search.globs_override and any(not glob.startswith("!") for glob in search.globs):
        # A glob has matched the file, so only a folder on the way can still hide it.
        path, below = os.path.dirname(path), os.path.dirname(below)
    if not search.sees_hidden and any(name.startswith(".") for name in below.split(os.sep)):
        return True
    if search.sees_ignored or not below:
        return False
    # A search from the main checkout does not enter the worktrees, which git ignores there.
    root = places.top_level(path.removesuffix(below))
    place = places.place(path)
    if root and root != place.root:
        place = place.replace(root=root, relative=os.path.relpath(path, root))
    return place.zone in ("main-checkout", "worktree") and places.is_ignored(place)
