"""Describes what a shell line does, as far as the rules care."""

from __future__ import annotations

import os
from typing import Protocol

from gitext.value import Value

# Stands for the part of a word that only running the line would tell. No real argument can hold it.
UNKNOWN = "\0"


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


Effect = Write | GitCall | GitextCall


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
