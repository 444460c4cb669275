"""Writes the list of a folder's pages into its index page."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from urllib.parse import quote

from gitext import regions

_REGION = "docs"


def updated(text: str, index: str, titles: Mapping[str, str]) -> str:
    """`text` is what the index page holds now, and `titles` has each page's title by its path."""
    if not titles:
        return regions.remove(text, _REGION)
    folder = posixpath.dirname(index) or "."
    by_name = {posixpath.relpath(path, folder): title for path, title in titles.items()}
    lines, section = [], ""
    for name in sorted(by_name, key=posixpath.split):
        if posixpath.dirname(name) != section:
            section = posixpath.dirname(name)
            lines += ["", f"## {_escaped(section)}", ""]
        title = by_name[name] or posixpath.basename(name)
        lines.append(f"- [{_escaped(title)}]({quote(name, errors='surrogateescape')})")
    return regions.put(text or "# Documentation\n", _REGION, "\n".join(lines))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~]", r"\\\g<0>", " ".join(text.split()))
