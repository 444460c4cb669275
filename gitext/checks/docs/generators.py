"""Finds the folders that a site generator publishes, and what its settings leave open about their links.

A configuration can be a program, and none is run. Its text is searched for the few settings that matter.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

from gitext.value import Value

# Plugins that add pages or rewrite links. An inherited configuration can name any of them.
_MKDOCS_ADDS_FILES = (
    r"\b(gen-files|(auto|roam|ez)links|monorepo|multirepo|i18n|auto-?api|api-autonav|mkapi|mkdoxy|gallery|INHERIT)\b"
)
_MKDOCS_ADDS_LABELS = r"\b(mkdocstrings|autorefs|auto_append|INHERIT)\b|^hooks\b"


class Generator(Value):
    """A folder of pages, and how much gitext can know about the site that is built from it."""

    folder: str
    """It ends in a slash, or is empty for the repository's root."""
    overlays: tuple[str, ...] = ()
    """More folders whose files are copied into the site."""
    searches_upward: bool = False
    """A path that does not start with a dot can also start at a folder above the page."""
    adds_files: bool = False
    """The build has files that the repository lacks."""
    adds_addresses: bool = False
    """A page can have an address that does not follow from its path."""
    adds_anchors: bool = False
    adds_labels: bool = False


def find_generators(paths: Iterable[str], read: Callable[[str], str]) -> list[Generator]:
    """Returns the generators that these files configure, with the deepest folder first."""
    found: list[Generator] = []
    for path in paths:
        if path.endswith(_NAMES):
            for name, describe in _CONFIGURATIONS.items():
                if f"/{path}".endswith(f"/{name}") and (text := read(path)):
                    found += describe(path.removesuffix(name), re.sub(r"(?m)^[ \t]*(#|//).*", "", text))
    return sorted(found, key=lambda generator: -len(generator.folder))


def _describe_mkdocs(home: str, text: str) -> Iterator[Generator]:
    for folder in _read_folders(home, text, "docs_dir") or [f"{home}docs/"]:
        yield Generator(
            folder=folder,
            overlays=tuple(_read_folders(home, text, "custom_dir")),
            adds_files=_mentions(text, _MKDOCS_ADDS_FILES),
            adds_addresses=_mentions(text, r"\b(redirects|blog|mkdocs-jupyter)\b|^hooks\b"),
            adds_labels=_mentions(text, _MKDOCS_ADDS_LABELS),
        )


def _describe_docusaurus(home: str, text: str) -> Iterator[Generator]:
    usual = [f"{home}{name}/" for name in ("docs", "blog", "src/pages", "versioned_docs")]
    for folder in (*usual, *_read_folders(home, text, "path")):
        yield Generator(folder=folder, overlays=(f"{home}static/",), searches_upward=True, adds_addresses=True)
    # A page that has no translation is taken from the default language.
    yield Generator(folder=f"{home}i18n/", adds_files=True)


def _describe_vitepress(home: str, text: str) -> Iterator[Generator]:
    for folder in _read_folders(home, text, "srcDir") or [home]:
        yield Generator(folder=folder, overlays=(f"{folder}public/",), adds_addresses=_mentions(text, r"\brewrites\b"))


def _describe_mdbook(home: str, text: str) -> Iterator[Generator]:
    for folder in _read_folders(home, text, "src") or [f"{home}src/"]:
        is_preprocessed = _mentions(text, r"^\[preprocessor\.")
        yield Generator(
            folder=folder,
            adds_addresses=_mentions(text, r"\bredirect\b"),
            adds_anchors=is_preprocessed,
            adds_labels=is_preprocessed,
        )


def _describe_sphinx(home: str, text: str) -> Iterator[Generator]:
    # Other programs have a conf.py too. In MyST, a link can name any label or documented object of the project.
    if _mentions(text, r"sphinx|myst|^html_theme\b"):
        yield Generator(folder=home, adds_addresses=True, adds_anchors=True)


def _read_folders(home: str, text: str, key: str) -> list[str]:
    """Returns the folders that `key` is set to in YAML, TOML or JavaScript, as paths from the repository's root."""
    setting = rf"""(?m)(?<![\w-]){key}["']?[ \t]*[:=][ \t]*(?:["'`]([^"'`\n]+)["'`]|([\w./-]+)[ \t\r]*(?:#|$))"""
    folders = (posixpath.normpath(home + (quoted or bare)) for quoted, bare in re.findall(setting, text))
    return ["" if folder == "." else f"{folder}/" for folder in folders]


def _mentions(text: str, pattern: str) -> bool:
    return re.search(pattern, text, re.MULTILINE) is not None


_SCRIPTS = ("js", "cjs", "mjs", "ts", "cts", "mts")
_CONFIGURATIONS: dict[str, Callable[[str, str], Iterator[Generator]]] = {
    "mkdocs.yml": _describe_mkdocs,
    "mkdocs.yaml": _describe_mkdocs,
    "book.toml": _describe_mdbook,
    "conf.py": _describe_sphinx,
    **{f"docusaurus.config.{ending}": _describe_docusaurus for ending in _SCRIPTS},
    **{
        f".vitepress/{name}.{ending}": _describe_vitepress for name in ("config", "config/index") for ending in _SCRIPTS
    },
}
_NAMES = tuple(_CONFIGURATIONS)
