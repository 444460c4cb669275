"""Reads agency's epics, tasks and phases. A parent lists its children's dependencies, so a family is read whole."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from gitext import markdown
from gitext.markdown import DocumentInvalid, Fault
from gitext.plans.importing.model import Faults, read_content
from gitext.project import validation
from gitext.value import Value

if TYPE_CHECKING:
    from pydantic import Field

    from gitext.project.constraints import Name, RefName


Key = tuple[str, ...]
"""A document's folder in the workbase, such as ("tasks", "checkout", "phases", "api")."""

_FILES = {"epics": "EPIC.md", "tasks": "TASK.md", "phases": "PHASE.md"}
# These are shown under Goal as well, as they were written.
_ALSO_AS_TEXT = ("repo", "repos", "branch", "base")


class Child(Value):
    """A task or a phase as its parent lists it. The field names are agency's."""

    id: Name
    dependsOn: tuple[Name, ...] = ()


class ReadOnlyRepository(Value):
    """An entry of `repos`."""

    repo: Name
    ref: str | None = None


class Header(Value):
    """The frontmatter of an epic, a task or a phase."""

    ticketUrl: Annotated[str | None, Field(max_length=500)] = None
    description: str | None = None
    epic: Name | None = None
    status: Literal["open", "working", "delegated", "done", "dropped"] = "open"
    tasks: tuple[Child, ...] = ()
    phases: tuple[Child, ...] = ()
    repo: Name | None = None
    repos: tuple[ReadOnlyRepository, ...] = ()
    branch: RefName | None = None
    base: RefName | None = None


class Item(Value):
    """One epic, task or phase."""

    key: Key
    path: str
    root: str
    is_archived: bool
    header: Header
    other_fields: dict[str, object]
    prose: tuple[str, ...]

    @property
    def parent(self) -> Key | None:
        if len(self.key) > 2:
            return self.key[:2]
        return ("epics", self.header.epic) if self.header.epic and self.key[0] == "tasks" else None

    @property
    def children(self) -> dict[Key, list[Key]]:
        """The tasks or phases that it lists, each with the siblings that it depends on."""
        is_epic = self.key[0] == "epics"
        listed = self.header.tasks if is_epic else self.header.phases if len(self.key) == 2 else ()
        folder = ("tasks",) if is_epic else (*self.key, "phases")
        return {(*folder, child.id): [(*folder, name) for name in child.dependsOn] for child in listed}


def find_leaves(key: Key, items: Mapping[Key, Item]) -> list[Key]:
    """Returns the documents at or below this one that hold the work itself."""
    return [leaf for child in items[key].children for leaf in find_leaves(child, items)] or [key]


def read(paths: list[str], faults: Faults) -> dict[Key, Item]:
    """Reads these files, and all their parents and children. What is wrong goes into `faults`."""
    items: dict[Key, Item] = {}
    pending, seen = list(reversed(paths)), set()
    while pending:
        path = pending.pop()
        if os.path.abspath(path) in seen:
            continue
        seen.add(os.path.abspath(path))
        key, root, is_archived = _locate(path)
        try:
            if key in items:
                raise DocumentInvalid([Fault(line=None, problem=f"It has the same id as {items[key].path}.")])
            item = items[key] = _read_item(path, root, key, is_archived)
        except DocumentInvalid as invalid:
            faults[path] = invalid.faults
            continue
        for relative in (*filter(None, [item.parent]), *item.children):
            places = (os.path.join(root, top, *relative, _FILES[relative[-2]]) for top in ("", "archive"))
            if found := next(filter(os.path.isfile, places), None):
                pending.append(os.path.abspath(found) if os.path.isabs(path) else os.path.relpath(found))
            elif relative != item.parent:
                faults.setdefault(path, []).append(Fault(line=None, problem=f"{'/'.join(relative)} is missing."))
        for name in {need[-1] for needs in item.children.values() for need in needs if need not in item.children}:
            faults.setdefault(path, []).append(
                Fault(line=None, problem=f"dependsOn names {name}, which is not listed.")
            )
    return items


def _locate(path: str) -> tuple[Key, str, bool]:
    """Returns a file's key, its workbase's root, and whether it is in the archive."""
    folder, name = os.path.split(os.path.abspath(path))
    # The padding stands in for folders above the file system's root.
    folders = ["", "", "", "", *folder.split(os.sep)]
    key: Key = ("epics" if name == "EPIC.md" else "tasks", folders[-1])
    if name == "PHASE.md":
        key = ("tasks", folders[-3], "phases", folders[-1])
    above = folders[: -len(key)]
    is_archived = above[-1] == "archive"
    return key, os.path.join(os.sep, *(above[:-1] if is_archived else above)), is_archived


def _read_item(path: str, root: str, key: Key, is_archived: bool) -> Item:
    source = markdown.read(read_content(path))
    fields = {name: value for name, value in source.front.items() if value is not None}
    if source.faults:
        raise DocumentInvalid(list(source.faults))
    try:
        header = validation.validate(Header, fields, unknown="ignore")
    except validation.Invalid as invalid:
        located = [
            Fault(line=source.key_lines.get(str(fault.place[0])), problem=str(fault)) for fault in invalid.faults
        ]
        raise DocumentInvalid(located) from None
    others = {name: value for name, value in fields.items() if name not in Header.FIELDS or name in _ALSO_AS_TEXT}
    return Item(
        key=key, path=path, root=root, is_archived=is_archived, header=header, other_fields=others, prose=source.lines
    )
