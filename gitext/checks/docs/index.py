"""Writes the list of a folder's pages into its index page."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from gitext.checks.docs.site import Site, Unreadable
from gitext.errors import Refusal
from gitext.project import generated_regions

_REGION = "docs"


def insert_list(text: str, index: str, titles: Mapping[str, str]) -> str:
    """Returns the index page's `text` with a new list of links. `titles` has each page's title by its path."""
    if not titles:
        return generated_regions.remove(text, _REGION)
    folder = posixpath.dirname(index) or "."
    by_name = {posixpath.relpath(path, folder): title for path, title in titles.items()}
    lines, section = [], ""
    for name in sorted(by_name, key=posixpath.split):
        if posixpath.dirname(name) != section:
            section = posixpath.dirname(name)
            lines += ["", f"## {_escape_markdown(section)}", ""]
        title = by_name[name] or posixpath.basename(name)
        lines.append(f"- [{_escape_markdown(title)}]({quote(name, errors='surrogateescape')})")
    return generated_regions.put(text or "# Documentation\n", _REGION, "\n".join(lines))


def find_list(text: str) -> str:
    """Returns the generated list from its opening marker on, or an empty string."""
    return text.partition(f"<!-- gitext:{_REGION} begin ")[2].partition(f"<!-- gitext:{_REGION} end")[0]


def read_list(text: str, index: str) -> dict[str, str] | None:
    """Returns the titles that `insert_list` wrote into the text, or None if its list has been edited since."""
    titles = {}
    for title, link in re.findall(r"(?m)^- \[(.*)\]\(([^()\s]+)\)$", find_list(text)):
        path = posixpath.join(posixpath.dirname(index), unquote(link, errors="surrogateescape"))
        titles[path] = re.sub(r"\\(.)", r"\1", title)
    return titles if insert_list(text, index, titles) == text else None


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~]", r"\\\g<0>", " ".join(text.split()))


def is_wanted(site: Site, path: str, pages: set[str]) -> bool:
    """Says whether the page at `path` is to hold an index. A site has navigation, and only keeps an existing list."""
    folder = posixpath.join(posixpath.dirname(path), "")
    if not any(site.generator(page) for page in pages if page.startswith(folder)):
        return True
    try:
        return path in pages and bool(find_list(site.text(path)))
    except Unreadable:
        return False


def build_if_outdated(site: Site, path: str, pages: set[str]) -> str | None:
    """Returns the text that the index page at `path` should hold, or None if it holds that already."""
    folder = posixpath.join(posixpath.dirname(path), "")
    titles = {page: _read_title(site, page) for page in pages if page.startswith(folder) and page != path}
    try:
        if site.resolved(path) != path or os.path.isdir(site.place(path)):
            raise Unreadable("It is a folder, a symbolic link or behind one.")
        current = site.text(path)
    except Unreadable as cause:
        if not titles:
            return None
        raise Refusal(
            "DOCS_INDEX_UNUSABLE",
            f"{path} cannot hold the index. {cause}",
            remediation='Name another page as index under [docs] in .repo/config.toml, or "" for none.',
        ) from None
    if re.search(r"^<{7} .*\n<!-- gitext:docs", current, re.MULTILINE):
        raise Refusal(
            "DOCS_INDEX_CONFLICTED",
            f"The index in {path} holds a merge conflict.",
            remediation="Keep either side of it, then run: git repo docs",
        )
    text = insert_list(current, path, titles)
    return None if text == current else text


def _read_title(site: Site, path: str) -> str:
    try:
        return site.page(path).title
    except Unreadable:
        return ""
