"""Gives each document of a workbase its repository, and spells its links as that repository must store them."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from gitext.git import refs
from gitext.markdown import DocumentInvalid, Fault
from gitext.plans.importing.destinations import Destinations
from gitext.plans.importing.model import Faults
from gitext.plans.importing.workbase import Item, Key, find_leaves
from gitext.plans.model import Front
from gitext.project.siblings import Member


class Placement:
    """Without `[repos]` everything stays in this repository, and so does what has been imported into it before."""

    def __init__(
        self, destinations: Destinations, items: Mapping[Key, Item], plan_id: Callable[[Key], str], faults: Faults
    ) -> None:
        self._destinations = destinations
        self._items = items
        self._plan_id = plan_id
        self._aliases = {item.header.repo for item in items.values() if item.header.repo}
        self._by_branch = {(item.header.repo, item.header.branch): key for key, item in items.items()}
        self._leaves: dict[Key, str | None] = {}
        for key, item in items.items():
            try:
                is_sent = destinations.has_siblings and not destinations.is_imported_here(plan_id(key))
                self._leaves[key] = destinations.find(item.header.repo, item) if is_sent and item.header.repo else None
            except DocumentInvalid as invalid:
                faults[item.path] = invalid.faults

    def find_destination(self, key: Key) -> str | None:
        """A roadmap goes with its plans if they are all in one repository, and otherwise stays here."""
        found = {self._leaves[leaf] for leaf in find_leaves(key, self._items)}
        return found.pop() if len(found) == 1 and not self._destinations.is_imported_here(self._plan_id(key)) else None

    def open(self, key: Key) -> Member:
        """Raises SiblingMissing."""
        return self._destinations.open(self.find_destination(key))

    def is_beside(self, key: Key, other: Key) -> bool:
        return self.find_destination(key) == self.find_destination(other)

    def spell_link(self, key: Key, other: Key) -> str:
        if self.is_beside(key, other):
            return self._plan_id(other)
        return f"{self._destinations.name_from(self.open(key), self.find_destination(other))}:{self._plan_id(other)}"

    def is_stray(self, item: Item) -> bool:
        """Tells whether a task stays here for want of `[repos]`, although it may be meant for another repository."""
        alias, destinations = item.header.repo, self._destinations
        is_in_doubt = len(self._aliases) > 1 and not destinations.has_siblings
        return bool(alias and is_in_doubt and not destinations.is_home(alias, item))

    def find_stacked_on(self, item: Item) -> list[Key]:
        """Returns the task whose branch is this one's base, if any. It has to land first."""
        below = self._by_branch.get((item.header.repo, item.header.base)) if item.header.base else None
        return [below] if below and below != item.key else []

    def list_checkout_fields(self, item: Item) -> dict[str, object]:
        """Returns a task's `branch`, `base` and `references` as frontmatter."""
        from gitext.project import validation

        if self.is_stray(item):
            return {}
        member, header = self.open(item.key), item.header
        base = header.base
        remote, _, branch = (base or "").partition("/")
        if branch and remote in refs.remotes(member.project.repo):
            base = branch
        references = []
        is_new = not self._destinations.is_imported_here(self._plan_id(item.key))
        for read in header.repos if self._destinations.has_siblings and is_new else ():
            name = self._destinations.name_from(member, self._destinations.find(read.repo, item))
            references.append(f"{name}:{read.ref}" if read.ref else name)
        fields: dict[str, object] = {"branch": header.branch, "base": base, "references": tuple(references)}
        try:
            validation.validate(Front, {**fields, "references": references})
        except validation.Invalid as invalid:
            raise DocumentInvalid([Fault(line=None, problem=str(fault)) for fault in invalid.faults]) from None
        return fields
