"""The files that a reader of the repository gets, and whether a link reaches one."""

from __future__ import annotations

import difflib
import os
import posixpath
import re
from functools import cached_property
from urllib.parse import unquote

from gitext import files
from gitext.cache import Cache
from gitext.docs.model import Page
from gitext.git import ignoring, visible
from gitext.git.changes import GITLINK
from gitext.git.repository import Repository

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
    """Git's list decides what exists, since the disk may hold ignored files and may not tell letter case apart."""

    def __init__(self, repo: Repository, root: str, cache: Cache) -> None:
        self._cache = cache
        self._repo = repo
        self._root = os.path.realpath(root)
        self.modes = visible.modes(repo)
        self._pages: dict[str, Page] = {}

    def place(self, path: str) -> str:
        return os.path.join(self._root, path)

    def resolved(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(self.place(path)), self._root)

    def text(self, path: str) -> str:
        content = self._content(path)
        if len(content) > MAX_MEGABYTES << 20:
            raise Unreadable(f"It is past the limit of {MAX_MEGABYTES} MB. Split it, or leave it out in docs.paths.")
        if b"\0" in content:
            raise Unreadable("It holds NUL bytes, as UTF-16 does. Save it as UTF-8.")
        return content.decode(errors="surrogateescape")

    def page(self, path: str) -> Page:
        if path not in self._pages:
            self._pages[path] = self._parsed(path, self.text(path))
        return self._pages[path]

    def _parsed(self, path: str, text: str) -> Page:
        """The cache has one entry for each path, so edits do not make it grow."""
        known: tuple[str, Page] | None = self._cache.get("pages", os.fsencode(path))
        if known is None or known[0] != text:
            from gitext.docs.page import parse

            known = (text, parse(text))
            self._cache.put("pages", os.fsencode(path), known)
        return known[1]

    def link_problem(self, source: str, target: str) -> str | None:
        if _ELSEWHERE.match(target):
            return None
        address, _, anchor = target.partition("#")
        address, _, query = address.partition("?")
        address = unquote(address, errors="surrogateescape")
        folder = "" if address.startswith("/") else posixpath.dirname(source)
        path = posixpath.normpath(posixpath.join(folder, address.lstrip("/"))) if address else source
        if _FORGE_PAGE.match(path) or any(self.modes.get(above) == GITLINK for above in _folders_above(path)):
            return None
        if "\0" in path:
            return "no file can have that name"
        if path in self._paths or self.resolved(path) != path:
            path = self.resolved(path)
        if path not in self._paths:
            return self._absence(path)
        return self._anchor_problem(path, unquote(anchor), as_source="plain=1" in query) if anchor else None

    def _content(self, path: str) -> bytes:
        # What lies outside a sparse checkout is in the index alone.
        content = files.read_bytes(self.place(path))
        return (self._repo.read_file(":0", path) or b"") if content is None else content

    @cached_property
    def _paths(self) -> set[str]:
        return {".", *self.modes, *(folder for path in self.modes for folder in _folders_above(path))}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {path.casefold(): path for path in self._paths}

    def _absence(self, path: str) -> str:
        if path.split("/")[0] == "..":
            return "it leads out of the repository"
        if spelling := self._spellings.get(path.casefold()):
            return f"the letter case differs from {spelling}"
        if os.path.lexists(self.place(path)) and ignoring.is_ignored(self._repo, path):
            return f"git ignores {path}, so no other clone has it"
        return f"there is no {path}"

    def _anchor_problem(self, path: str, anchor: str, *, as_source: bool) -> str | None:
        if path not in self.modes or self.modes[path] == GITLINK:
            readme = posixpath.normpath(f"{path}/README.md")
            return self._anchor_problem(readme, anchor, as_source=False) if readme in self.modes else None
        if as_source or not is_page(path):
            lines = _LINES.fullmatch(anchor)
            if lines and int(lines[2] or lines[1]) > (length := len(self._content(path).splitlines())):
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
        nearest = difflib.get_close_matches(wanted, anchors, n=1)
        return f"{path} has no such heading or id" + (f"; the nearest is #{nearest[0]}" if nearest else "")


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]
