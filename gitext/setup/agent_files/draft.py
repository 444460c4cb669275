"""Collects edits to a checkout's files in memory, so that one refusal leaves all of them as they were."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable
from typing import Literal

from gitext import files
from gitext.errors import Refusal
from gitext.setup.agent_files.layout import SERVER_RECORD
from gitext.setup.agent_files.settings import Unreadable
from gitext.value import Value

_MAX_BYTES = 4_000_000
_NAMES_SHOWN = 8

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
        self.edited: list[str] = []
        """What someone has edited after it was generated from a source that is still there."""
        self._subjects: dict[str, dict[str, None]] = {}
        self._new_links: dict[str, str] = {}
        self._old_links: set[str] = set()
        self._before: dict[str, str] = {}
        self._after: dict[str, str] = {}
        self._linked: set[str] = set()
        self._followed = {"": ""}

    def resolve(self, name: str) -> str:
        """Returns the file's path from the root. It follows every link but those that this draft removes."""
        folder, _, base = name.rpartition("/")
        if self._old_links and folder:
            place = os.path.join(self.resolve(os.path.dirname(folder)), os.path.basename(folder))
            if place in self._old_links:
                return f"{place}/{base}"
        return self._follow_links(name)

    def _follow_links(self, name: str) -> str:
        """Follows the links that are on disk. Each folder is looked at once, as hundreds of files share it."""
        if name not in self._followed:
            folder, _, base = name.rpartition("/")
            path = f"{self._follow_links(folder)}/{base}".removeprefix("/").removeprefix("./")
            if os.path.islink(f"{self.root}/{path}"):
                path = os.path.relpath(os.path.realpath(f"{self.root}/{path}"), self.root)
            self._followed[name] = path
        return self._followed[name]

    def is_inside(self, name: str) -> bool:
        return not {"..", ".git"} & set(self.resolve(name).lower().split("/"))

    def is_vacant(self, name: str) -> bool:
        """Tells whether nothing will be at the path once the draft is saved."""
        path = os.path.join(self.root, name)
        if os.path.isdir(path) and not os.path.islink(path):
            return all(self._after.get(f"{name}/{entry}") == "" for entry in os.listdir(path))
        return self.is_inside(name) and not os.path.lexists(path)

    def list_names(self, folder: str) -> list[str]:
        path = os.path.join(self.root, folder)
        return files.names_in(path) if os.path.isdir(path) else []

    def list_files(self, folder: str) -> list[str]:
        """Lists what is in and below a folder, but for hidden files and what is behind a link to a folder."""
        found = []
        for name in (f"{folder}/{entry}" for entry in self.list_names(folder)):
            path = f"{self.root}/{name}"
            found += self.list_files(name) if os.path.isdir(path) and not os.path.islink(path) else [name]
        return found

    def note_of(self, remark: str, subject: str) -> None:
        """Notes a remark that may hold for many subjects, which then share one line."""
        self._subjects.setdefault(remark, {})[subject] = None

    def note_edit(self, what: str, *, has_source: bool) -> None:
        self.notes.append(f"Someone has edited {what}, so it was left as it is.")
        if has_source:
            self.edited.append(what)

    def list_notes(self) -> list[str]:
        notes = list(self.notes)
        for remark, subjects in self._subjects.items():
            more = f" and {len(subjects) - _NAMES_SHOWN} more" if len(subjects) > _NAMES_SHOWN else ""
            notes.append(f"{remark}: {', '.join(list(subjects)[:_NAMES_SHOWN])}{more}.")
        return list(dict.fromkeys(notes))

    def link(self, path: str, target: str) -> None:
        self._new_links[path] = target

    def unlink(self, path: str) -> None:
        if self.is_inside(os.path.dirname(path)):
            self._old_links.add(path)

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
        links = [FileChange(path=path, action="create") for path in self._new_links]
        links += [FileChange(path=path, action="delete") for path in self._old_links]
        return sorted([*self._list_file_changes(), *links], key=lambda change: change.path)

    def save(self) -> None:
        changes = self._list_file_changes()
        for name in self._old_links:
            files.remove(os.path.join(self.root, name))
            self._remove_empty_folders(os.path.dirname(os.path.join(self.root, name)))
        # Deleting comes late, as it also takes away the folders that it empties. The record follows what it records.
        for change in sorted(changes, key=lambda change: (change.path == SERVER_RECORD, change.action == "delete")):
            path = os.path.join(self.root, change.path)
            files.remove_drafts(path)
            if change.action == "delete":
                files.remove(path)
                self._remove_empty_folders(os.path.dirname(path))
            else:
                files.rewrite(path, self._after[change.path].encode(errors="surrogateescape"))
        for name, target in self._new_links.items():
            path = os.path.join(self.root, name)
            if os.path.isdir(path):
                os.rmdir(path)
            files.make_folder(os.path.dirname(path))
            os.symlink(target, path)

    def _list_file_changes(self) -> list[FileChange]:
        changed = sorted(path for path, text in self._after.items() if text != self._before[path])
        return [FileChange(path=path, action=self._choose_action(path)) for path in changed]

    def _edit(self, name: str, change: Callable[[str], str]) -> None:
        path = self.resolve(name)
        if not self.is_inside(name):
            raise Unreadable("a symbolic link leads out of the checkout")
        if path != name and os.path.islink(os.path.join(self.root, name)):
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
