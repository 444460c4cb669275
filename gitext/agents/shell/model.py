"""Describes what a shell line does, as far as the rules care."""

from __future__ import annotations

import os
from typing import Literal, Protocol

from gitext.value import Value

# Stands for the part of a word that only running the line would tell. No real argument can hold it.
UNKNOWN = "\0"
# Stands for a folder that cannot be told. Nothing exists below it.
UNKNOWN_FOLDER = os.devnull

Syntax = Literal["basic", "extended", "fixed", "perl"]


class Call(Value):
    """One program being started. `folder` is None where it cannot be told."""

    words: tuple[str, ...]
    folder: str | None
    variables: dict[str, str]
    stdin: str | None = None

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]) if self.words else ""

    def path(self, word: str) -> str | None:
        return resolve_path(self.folder, word)


class Write(Value):
    """A path that gets written, or removed with all below it."""

    path: str
    removes: bool = False
    only_mode: bool = False


class Search(Value):
    """Which files a search opens, and which of their lines it prints."""

    patterns: tuple[str, ...] | None = None
    """None prints every line. There are none if it prints only names or counts, or if they cannot be told."""
    syntax: Syntax = "perl"
    ignores_case: bool = False
    whole_words: bool = False
    is_inverted: bool = False
    is_recursive: bool = True
    globs: tuple[str, ...] = ()
    """The files that it keeps to and, after a `!`, the files and folders that it leaves out."""
    globs_override: bool = False
    """As in ripgrep, a file that a glob asks for is opened although it is hidden or ignored."""
    extensions: tuple[str, ...] = ()
    sees_hidden: bool = True
    sees_ignored: bool = False
    only_tracked: bool = False
    comparison: tuple[str, ...] = ()
    """A git command with its revisions, such as `diff main`, if only the files that differ there are printed."""


class Read(Value):
    """A path that gets printed, searched or copied. It may hold the shell's wildcards and braces."""

    path: str
    search: Search | None = None
    copied_to: str | None = None
    from_root: str = ""
    """The file that is read, if it counts from the root of the checkout that holds `path`."""


class GitCall(Value):
    """A git command, with its aliases and the options before its name worked out."""

    command: str
    arguments: tuple[str, ...]
    folder: str | None
    """Where it runs, which relative paths start from."""
    work_tree: str | None
    """A place inside the work tree that it acts on."""
    settings: tuple[str, ...]
    """The keys that it sets for this one command, in lower case."""
    variables: dict[str, str]
    stdin: str | None = None


class GitextCall(Value):
    """One of gitext's own commands."""

    arguments: tuple[str, ...]
    folder: str | None
    disturbed: tuple[str, ...] = ()
    """The roots of the checkouts that it finishes, updates or removes."""


class ForgeMerge(Value):
    """A pull request being merged with the forge's own tool."""

    folder: str | None


Effect = Write | Read | GitCall | GitextCall | ForgeMerge


class Surroundings(Protocol):
    """What following a line needs to know about the machine."""

    def alias(self, name: str) -> str | None: ...

    def top_level(self, folder: str) -> str | None: ...

    def locate_checkout(self, name: str) -> str | None: ...

    def list_worktrees(self) -> list[str]: ...


def resolve_path(folder: str | None, word: str) -> str | None:
    """Returns the absolute path that a word names, or None if unknown.

    Any `..` stays in it, as a symbolic link may come before that.
    """
    if not word or word.startswith(UNKNOWN) or (folder is None and not word.startswith("/")):
        return None
    known, is_partial, _ = word.partition(UNKNOWN)
    return os.path.join(folder or "/", f"{known}*" if is_partial else known)
