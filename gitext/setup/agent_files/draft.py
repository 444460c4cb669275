"""Collects edits to a checkout's files in memory, so that one refusal leaves all of them as they were."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable
from typing import Literal

from gitext import files
from gitext.errors import Refusal
from gitext.setup.agent_files.settings import Unreadable
from gitext.value import Value

_MAX_BYTES = 4_000_000

FileAction = Literal["create", "update", "delete"]


class FileChange(Value):
    """What a draft does to one file."""

    path: str
    action: FileAction


class Draft:
    """Edits that are not saved yet. A missing file reads as "", and one that is edited down to "" gets deleted."""

    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self.notes: list[str] = []
        self._before: dict[str, str] = {}
        self._after: dict[str, str] = {}
        self._linked: set[str] = set()

    def resolve(self, name: str) -> str:
        """Returns the file's path from the root, after following links."""
        return os.path.relpath(os.path.realpath(os.path.join(self.root, name)), self.root)

    def is_inside(self, name: str) -> bool:
        return not {"..", ".git"} & set(self.resolve(name).lower().split("/"))

    def edit(self, name: str, change: Callable[[str], str]) -> None:
        """Passes the file's text through `change`, and refuses if the file cannot be edited."""
        try:
            self._edit(name, change)
        except Unreadable as error:
            raise Refusal(
                "AGENT_FILE_UNUSABLE",
                f"{name} cannot be edited: {error}. Nothing was changed.",
                fields={"path": name},
                remediation="Correct it, or leave its host out of agents.hosts, then run: git repo agents sync",
            ) from None

    def tidy(self, name: str, change: Callable[[str], str]) -> None:
        """Edits a file to take gitext's part out. A file that cannot be edited only earns a note."""
        try:
            if self.is_inside(name) and os.path.isfile(os.path.join(self.root, name)):
                self._edit(name, change)
        except Unreadable as error:
            self.notes.append(f"{name} was left as it is: {error}.")

    def changes(self) -> list[FileChange]:
        changed = sorted(path for path, text in self._after.items() if text != self._before[path])
        return [FileChange(path=path, action=self._choose_action(path)) for path in changed]

    def save(self) -> None:
        changes = self.changes()
        # Deleting comes last, as it also takes away the folders that it empties.
        for change in sorted(changes, key=lambda change: change.action == "delete"):
            path = os.path.join(self.root, change.path)
            files.remove_drafts(path)
            if change.action == "delete":
                files.remove(path)
                self._remove_empty_folders(os.path.dirname(path))
            else:
                files.rewrite(path, self._after[change.path].encode(errors="surrogateescape"))

    def _edit(self, name: str, change: Callable[[str], str]) -> None:
        path = self.resolve(name)
        if not self.is_inside(name):
            raise Unreadable("a symbolic link leads out of the checkout")
        if os.path.islink(os.path.join(self.root, name)):
            self._linked.add(path)
        if path not in self._after:
            self._before[path] = self._after[path] = _read_text(os.path.join(self.root, path))
        self._after[path] = change(self._after[path])

    def _choose_action(self, path: str) -> FileAction:
        if not self._after[path] and path not in self._linked:
            return "delete"
        return "update" if os.path.exists(os.path.join(self.root, path)) else "create"

    def _remove_empty_folders(self, folder: str) -> None:
        while folder != self.root and not os.listdir(folder):
            os.rmdir(folder)
            folder = os.path.dirname(folder)


def _read_text(path: str) -> str:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_BYTES:
            raise Unreadable("it is not a plain file of at most 4 MB")
        content = files.read_bytes(path) or b""
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise Unreadable(str(error.strerror).lower()) from None
    if b"\0" in content:
        raise Unreadable("it is not UTF-8 text (UTF-16, perhaps)")
    return content.decode(errors="surrogateescape")
