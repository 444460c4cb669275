"""Judges the links of a page that a site generator publishes. A link fails only if no reading of it works."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from gitext.checks.docs.generators import Generator
from gitext.checks.docs.site import Site, Unreadable, is_page

# Snippets, templates, includes, mkdocstrings' `::: name`, MDX's imports and the comments that hooks replace.
_INCLUDE = re.compile(
    r"--8<--|\{[%!{]|<!--\s*(?:@include|\w+:\w)|^import .*\.mdx?[\"']"
    r"|^[ \t]*::: +(?!(?:tip|info|note|warning|danger|details|code-group)\b)\w",
    re.MULTILINE,
)
_CODE = re.compile(r"^[ \t]*+(`{3,}+)[^`\n]*+\n.*?(?:^[ \t]*+\1|\Z)|`[^`\n]++`", re.MULTILINE | re.DOTALL)
_SAMPLE_INCLUDE = re.compile(r"^[ \t]*(?:-+8<-+|\{[%!]|\{\{)", re.MULTILINE)
# A path from the site's root depends on where the site is served. The rest are aliases and template expressions.
_LEFT_TO_GENERATOR = re.compile(r"^[/@~!]|[{}$]")
_SOURCE = re.compile(r"\.(mdx?|markdown|png|jpe?g|gif|svg|webp|avif)$", re.IGNORECASE)
_EXPLICIT_ID = re.compile(r"(?:\{|<!--)[^{}\n#]{0,200}(?:#|\bid=[\"']?)([^\s{}\"'*]+)")
# A heading in an admonition or a tab is indented, which makes it code to CommonMark.
_HEADING = re.compile(r"^[ \t>]*#{1,6}(.*)", re.MULTILINE)
_DECORATION = re.compile(r"\{[^{}]*\}|:[\w+-]+:|<[^<>]*>|\]\([^()]*\)|&\w+;")


class GeneratedLinks:
    def __init__(self, site: Site, generator: Generator, source: str) -> None:
        self._site = site
        self._generator = generator
        self._source = source

    def knows_labels(self) -> bool:
        """Says whether every link label has to be defined on the page itself."""
        return not self._generator.adds_labels and not _includes_text(self._site.text(self._source))

    def link_problem(self, target: str) -> str | None:
        problem = self._site.link_problem(self._source, target)
        if problem is None or _LEFT_TO_GENERATOR.search(target):
            return None
        address, _, anchor = target.partition("#")
        address = unquote(address.partition("?")[0], errors="surrogateescape")
        if "\0" in address:
            return problem
        paths = list(dict.fromkeys(self._list_readings(address))) if address else [self._source]
        found = [self._site.resolved(path) for path in paths if self._site.has_file(path)]
        if not found:
            return None if self._may_be_built(address, paths) else problem
        if not anchor or self._generator.adds_anchors or any(self._may_have(path, unquote(anchor)) for path in found):
            return None
        return self._site.judge_anchor(found[0], unquote(anchor), as_source=False)

    def _list_readings(self, address: str) -> Iterator[str]:
        """Yields the files that the address can mean, starting with the one that it spells out."""
        folder = posixpath.dirname(self._source)
        starts = [folder]
        # A browser starts at the page's own address, and a/b.md is often served as a/b/.
        if not is_page(address):
            starts.append(posixpath.splitext(self._source)[0])
        while folder and self._generator.searches_upward and not address.startswith("."):
            folder = posixpath.dirname(folder)
            starts.append(folder)
        for start in starts:
            path = posixpath.normpath(posixpath.join(start, address))
            yield path
            yield from (overlay + path.removeprefix(self._generator.folder) for overlay in self._generator.overlays)
            if not _SOURCE.search(path):
                stem = re.sub(r"(/index)?(\.html)?$", "", path)
                yield from (posixpath.normpath(stem + ending) for ending in (".md", "/index.md", "/README.md"))
            elif posixpath.basename(path) == "index.md":
                yield path.removesuffix("index.md") + "README.md"

    def _may_be_built(self, address: str, paths: list[str]) -> bool:
        """Says whether the site can serve something at an address for which the repository has no file."""
        if self._generator.adds_files:
            return True
        is_outside = not f"{paths[0]}/".startswith(self._generator.folder) or paths[0].startswith("../")
        if not _SOURCE.search(address) and (self._generator.adds_addresses or is_outside):
            return True
        # Projects ignore the pages that a step of their build writes.
        return self._site.is_ignored(paths[0])

    def _may_have(self, path: str, anchor: str) -> bool:
        """Says whether any generator could give the page that anchor. They differ in case, punctuation and accents."""
        # Themes number tabs, lines of code and footnotes in these ways.
        if not is_page(path) or re.match(r"__|fn(ref)?\d*[:-]|footnote-", anchor):
            return True
        try:
            text, page = self._site.text(path), self._site.page(path)
        except Unreadable:
            return False
        if _includes_text(text):
            return True
        spellings = _list_spellings(text, page.anchors)
        return not spellings.isdisjoint({_reduce(anchor), _reduce(re.sub(r"[_-]\d+$", "", anchor))})


def is_template(code: str) -> bool:
    """Says whether the generator fills in part of a code sample, which then need not parse as it stands."""
    return _SAMPLE_INCLUDE.search(code) is not None


@lru_cache(maxsize=64)
def _includes_text(text: str) -> bool:
    """Says whether the generator adds text to the page, which can hold headings and labels."""
    return _INCLUDE.search(_CODE.sub("", text)) is not None


@lru_cache(maxsize=64)
def _list_spellings(text: str, anchors: frozenset[str]) -> frozenset[str]:
    """Returns the letters and digits of everything in a page that can become an anchor."""
    names = {*anchors, *_EXPLICIT_ID.findall(text)}
    for heading in _HEADING.findall(text):
        names |= {_DECORATION.sub("", heading), heading.partition("{")[0]}
    spellings = frozenset(map(_reduce, names))
    # MkDocs drops the letters that are not ASCII.
    return spellings | {spelling.encode("ascii", "ignore").decode() for spelling in spellings}


def _reduce(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).lower()))
