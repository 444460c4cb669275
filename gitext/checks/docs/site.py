"""The files that a reader of the repository gets, and whether a link reaches one."""

from __future__ import annotations

import os
import posixpath
import re
from functools import cached_property
from urllib.parse import unquote

from gitext import files
from gitext.checks.docs.generators import Generator, find_generators
from gitext.checks.docs.page import Page, parse
from gitext.git import work_tree_files
from gitext.git.repository import Repository
from gitext.git.work_tree_files import VisibleFiles
from gitext.project.cache import Cache
from gitext.project.globs import Globs
from gitext.text import list_near_words

MAX_MEGABYTES = 2

_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_LINES = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L(\d{1,9})(?:C\d+)?)?")
# From a page at the root, ../../issues is how GitHub's own pages are reached.
_FORGE_PAGE = re.compile(
    r"\.\./\.\./(actions|blob|commits?|compare|discussions|issues|labels|pulls?|releases|security|tags|tree|wiki)(/|$)"
)


class Unreadable(Exception):
    """Why a page cannot be read."""


def is_page(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


class Site:
    """The files that readers get.

    Git's list decides what exists, since the disk may hold ignored files and may not tell letter case apart.
    """

    def __init__(self, repo: Repository, root: str, cache: Cache) -> None:
        self._cache = cache
        self._repo = repo
        self._root = os.path.realpath(root)
        self._visible = VisibleFiles(repo)
        self._pages: dict[str, Page] = {}

    def pages(self, wanted: Globs) -> set[str]:
        """Returns the paths of the wanted pages. A symbolic link to a page is judged where the page really is."""
        named = (path for path in self._visible.candidates if is_page(path) and wanted.matches(path))
        return {path for path in named if self._visible.has_file(path) and self.resolved(path) == path}

    def generator(self, path: str) -> Generator | None:
        """Returns the site generator that publishes the page, if one does."""
        return next((generator for generator in self._generators if path.startswith(generator.folder)), None)

    @cached_property
    def _generators(self) -> list[Generator]:
        return find_generators(self._visible.candidates, self._read_configuration)

    def _read_configuration(self, path: str) -> str:
        is_readable = self.has_file(path) and self.has_file(self.resolved(path)) and not self._loops(path)
        return self._read(path).decode("utf-8-sig", errors="replace") if is_readable else ""

    def has_file(self, path: str) -> bool:
        return self._visible.has_file(path)

    def is_ignored(self, path: str) -> bool:
        path = self.resolved(path)
        return path.split("/")[0] != ".." and work_tree_files.is_ignored(self._repo, path)

    def write(self, path: str, text: str) -> None:
        files.remove_drafts(self.place(path))
        files.rewrite(self.place(path), text.encode(errors="surrogateescape"))
        self._visible.add(path)
        self._pages.pop(path, None)

    def place(self, path: str) -> str:
        return os.path.join(self._root, path)

    def resolved(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(self.place(path)), self._root)

    def _loops(self, path: str) -> bool:
        """Says whether a symbolic link on the path never ends. Only such a link is left once the path is resolved."""
        path = self.resolved(path)
        return any(os.path.islink(self.place(part)) for part in (*_folders_above(path), path))

    def text(self, path: str) -> str:
        if self._loops(path):
            raise Unreadable("It is a symbolic link that loops. Remove it, or point it at a page.")
        content = self._read(path)
        if len(content) > MAX_MEGABYTES << 20:
            raise Unreadable(f"It is past the limit of {MAX_MEGABYTES} MB. Split it, or leave it out in docs.paths.")
        if b"\0" in content:
            raise Unreadable("It holds NUL bytes, as UTF-16 does. Save it as UTF-8.")
        return content.decode(errors="surrogateescape")

    def page(self, path: str) -> Page:
        if path not in self._pages:
            self._pages[path] = self._parse_with_cache(path, self.text(path))
        return self._pages[path]

    def _parse_with_cache(self, path: str, text: str) -> Page:
        """Parses a page unless the cache has it. The cache has one entry for each path, so edits do not grow it."""
        known: tuple[str, Page] | None = self._cache.get("pages", os.fsencode(path))
        if known is None or known[0] != text:
            known = (text, parse(text))
            self._cache.put("pages", os.fsencode(path), known)
        return known[1]

    def link_problem(self, source: str, target: str) -> str | None:
        """Returns why a link on the page `source` is broken, or None if it works or leads to another site."""
        if _ELSEWHERE.match(target):
            return None
        address, _, anchor = target.partition("#")
        address, _, query = address.partition("?")
        address = unquote(address, errors="surrogateescape")
        folder = "" if address.startswith("/") else posixpath.dirname(source)
        path = posixpath.normpath(posixpath.join(folder, address.lstrip("/"))) if address else source
        if _FORGE_PAGE.match(path) or any(map(self._visible.is_submodule, _folders_above(path))):
            return None
        if "\0" in path:
            return "no file can have that name"
        path = self.resolved(path)
        if self._loops(path):
            return "it leads into a loop of symbolic links"
        if not self._has(path):
            return self._explain_absence(path)
        return self.judge_anchor(path, unquote(anchor), as_source="plain=1" in query) if anchor else None

    def _read(self, path: str) -> bytes:
        # What lies outside a sparse checkout is in the index alone.
        content = files.read_bytes(self.place(path))
        return (self._repo.read_file(":0", path) or b"") if content is None else content

    def _has(self, path: str) -> bool:
        return path == "." or self._visible.has_file(path) or self._visible.has_folder(path)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        paths = self._visible.candidates
        parents = {posixpath.dirname(path) for path in paths}
        folders = (folder for parent in parents for folder in _folders_above(f"{parent}/"))
        return {path.casefold(): path for path in (*paths, *folders)}

    def _explain_absence(self, path: str) -> str:
        if path.split("/")[0] == "..":
            return "it leads out of the repository"
        if (spelling := self._spellings.get(path.casefold())) and self._has(spelling):
            return f"the letter case differs from {spelling}"
        if os.path.lexists(self.place(path)) and work_tree_files.is_ignored(self._repo, path):
            return f"git ignores {path}, so no other clone has it"
        return f"there is no {path}"

    def judge_anchor(self, path: str, anchor: str, *, as_source: bool) -> str | None:
        if not self._visible.has_file(path) or self._visible.is_submodule(path):
            readme = posixpath.normpath(f"{path}/README.md")
            return self.judge_anchor(readme, anchor, as_source=False) if self._visible.has_file(readme) else None
        if as_source or not is_page(path):
            lines = _LINES.fullmatch(anchor)
            if lines and int(lines[2] or lines[1]) > (length := len(self._read(path).splitlines())):
                return f"{path} ends at line {length}"
            return None
        try:
            anchors = self.page(path).anchors
        except Unreadable:
            return f"{path} cannot be read as Markdown"
        # GitHub puts this prefix on every id, and tries an anchor in lower case too.
        wanted = anchor.removeprefix("user-content-")
        if {anchor, wanted, wanted.lower()} & anchors or wanted.lower() in ("top", "readme"):
            return None

        nearest = list_near_words(wanted, anchors)
        return f"{path} has no such heading or id" + (f"; the nearest is #{nearest[0]}" if nearest else "")


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]
