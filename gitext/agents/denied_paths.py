"""Knows which paths an agent may not read: `.env` files, gitext's private keys and what `[agents] deny` adds."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gitext.agents.places import Places
from gitext.git import worktrees
from gitext.project.config.loading import CONFIG_PATH, ConfigError
from gitext.project.project import Project
from gitext.text import folded

if TYPE_CHECKING:
    from gitext.project.globs import Globs

_HOME = "~/"
_EXAMPLE_WORDS = frozenset({"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"})
_CODE_ENDINGS = (".js", ".cjs", ".mjs", ".ts", ".py", ".md")
_CACHE_KIND = "denied-paths"


def is_env_file(name: str) -> bool:
    """Tells whether a file of this name holds real values: `.env` or `.env.local`, but not `.env.local.example`."""
    if not name.startswith("."):
        return False
    stem, *words = name[1:].lower().removesuffix("~").replace("-", ".").replace("_", ".").split(".")
    return stem == "env" and _EXAMPLE_WORDS.isdisjoint(words) and not name.endswith(_CODE_ENDINGS)


class DeniedPaths:
    """Judges absolute paths. Letter case never counts, as it does not on some disks."""

    def __init__(self, project: Project, places: Places) -> None:
        self._project, self._places = project, places
        self._roots: dict[str, str | None] = {os.sep: None}
        self._home = os.path.realpath(os.path.expanduser("~"))
        configured = _read_setting(project)
        self.is_off = configured == []
        patterns = configured or []
        self.added = [pattern for pattern in patterns if not pattern.startswith("!")]
        self._added = self._compile(self.added)
        self._lifted = self._compile([pattern[1:] for pattern in patterns if pattern.startswith("!")])

    def covers(self, path: str) -> bool:
        """Tells whether the path is denied, under its own name or that of a symbolic link on the way."""
        return any(map(self.lists, _list_spellings(path)))

    def lists(self, path: str) -> bool:
        """Tells whether the path is denied as it is spelled."""
        name = path.rpartition(os.sep)[2]
        # A folder named .env is a virtual environment.
        is_usual = (is_env_file(name) and not os.path.isdir(path)) or _is_private_key(path, name)
        return (is_usual or self._matches(self._added, path)) and not self.lifts(path)

    def lifts(self, path: str) -> bool:
        """Tells whether the config allows the path, by a `!` pattern or by an empty list."""
        return self.is_off or self._matches(self._lifted, path)

    def list_named_places(self, folder: str) -> list[str]:
        """Lists the paths that the added patterns spell out before their first wildcard, as seen from `folder`."""
        starts = [pattern.partition("*")[0].rpartition("/")[0] for pattern in self.added]
        root = (self._find_root(folder) or folder) if starts else folder
        return [
            os.path.join(self._home, start[2:]) if start.startswith(_HOME) else os.path.join(root, start)
            for start in filter(None, starts)
        ]

    def _compile(self, patterns: Sequence[str]) -> dict[str, Globs]:
        """Returns the patterns for a checkout under "", and those for the home folder under its mark."""
        if not patterns:
            return {}
        from gitext.project.globs import Globs

        grouped: dict[str, list[str]] = {}
        for pattern in map(folded, patterns):
            anchored = pattern.removeprefix(_HOME) if "/" in pattern else f"**/{pattern}"
            grouped.setdefault(_HOME if pattern.startswith(_HOME) else "", []).append(anchored)
        return {mark: Globs(group, self._project.cache) for mark, group in grouped.items()}

    def _matches(self, patterns: dict[str, Globs], path: str) -> bool:
        for mark, globs in patterns.items():
            root = self._home if mark else self._find_root(path.rpartition(os.sep)[0] or os.sep)
            if root and path.startswith(root + os.sep) and globs.matches(folded(path[len(root) + 1 :])):
                return True
        return False

    def _find_root(self, folder: str) -> str | None:
        """Returns the root of this repository's checkout that holds the folder, without following a link."""
        if folder not in self._roots:
            top = self._places.top_level(folder) if os.path.lexists(f"{folder}/.git") else None
            is_root = top is not None and folded(top) == folded(folder)
            self._roots[folder] = folder if is_root else self._find_root(os.path.dirname(folder))
        return self._roots[folder]


def _is_private_key(path: str, name: str) -> bool:
    if name != "keys" and not name.endswith(".key"):
        return False
    from gitext.project.sealed import keys

    return os.path.realpath(keys.folder()) in (path, os.path.dirname(path))


def _list_spellings(path: str) -> Iterator[str]:
    """Yields where the path really is, and then how it reads with each symbolic link in it left standing."""
    yield os.path.realpath(path)
    link = whole = os.path.abspath(path)
    while (folder := os.path.dirname(link)) != link:
        if os.path.islink(link):
            yield os.path.join(os.path.realpath(folder), whole[len(folder) :].lstrip(os.sep))
        link = folder


def _read_setting(project: Project) -> list[str] | None:
    """Returns `[agents] deny` as the gates see it, which no worktree's own config can change.

    Reading that config starts git several times, and an agent reads files all day. So the setting is remembered until
    one of the files changes that decide which config it is. While the config is broken, the last good setting holds.
    """
    known = project.cache.read_json(_CACHE_KIND, b"")
    if known and all(_stamp(path) == stamp for path, stamp in known["sources"].items()):
        remembered: list[str] | None = known["deny"]
        return remembered
    home = project.from_home()
    sources = {path: _stamp(path) for path in _list_sources(home)}
    try:
        deny = home.gate_config().agents.deny
    except ConfigError:
        deny = known and known["deny"]
    setting = None if deny is None else list(deny)
    project.cache.write_json(_CACHE_KIND, b"", {"sources": sources, "deny": setting})
    return setting


def _list_sources(project: Project) -> list[str]:
    refs = filter(None, (project.default_ref, project.upstream_ref, f"refs/remotes/{project.remote}/HEAD"))
    names = (*refs, "packed-refs", "reftable/tables.list", "config", "gitext/default-branch")
    sources = [os.path.join(project.repo.common_dir, name) for name in names]
    root = worktrees.main_root(project.repo)
    return [*sources, os.path.join(root, CONFIG_PATH)] if root else sources


def _stamp(path: str) -> list[int]:
    try:
        facts = os.stat(path)
    except OSError:
        return []
    return [facts.st_ino, facts.st_size, facts.st_ctime_ns]
