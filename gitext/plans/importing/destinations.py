"""Decides which repository each task of a workbase goes to, and what that repository calls the others."""

from __future__ import annotations

import os

from gitext.markdown import DocumentInvalid, Fault
from gitext.plans.backlogs import Backlogs
from gitext.plans.importing.workbase import Item
from gitext.project import siblings
from gitext.project.siblings import Member, SiblingMissing


class Destinations:
    """Matches agency's aliases to the names in `[repos]`. A destination is such a name, or None for this repository."""

    def __init__(self, backlogs: Backlogs) -> None:
        self._backlogs = backlogs
        self._home = backlogs.home
        self._names = siblings.list_names(self._home.project)

    @property
    def has_siblings(self) -> bool:
        return bool(self._names)

    def is_imported_here(self, plan_id: str) -> bool:
        return plan_id in self._backlogs.catalog_of(self._home).plans

    def is_home(self, alias: str, item: Item) -> bool:
        """Tells whether an alias that `[repos]` lacks means this repository: by its folder, or the workbase's link."""
        linked = os.path.realpath(os.path.join(item.root, "repos", alias))
        folder = os.path.realpath(self._home.path)
        return alias == os.path.basename(folder).removesuffix(".git") or linked == folder

    def find(self, alias: str, item: Item) -> str | None:
        if alias in self._names:
            try:
                return self._backlogs.follow(self._home, alias).name
            except SiblingMissing:
                return alias
        if self.is_home(alias, item):
            return None
        problem = f'Its repository {alias} is not in [repos]. Add its path there, or {alias} = "." if it is this one.'
        raise DocumentInvalid([Fault(line=None, problem=problem)])

    def open(self, destination: str | None) -> Member:
        """Raises SiblingMissing."""
        return self._backlogs.follow(self._home, destination)

    def name_from(self, source: Member, destination: str | None) -> str:
        """Returns the name by which `source` knows another destination."""
        if source.name is None and destination:
            return destination
        path = siblings.locate(self._home.project, destination) if destination else self._home.path
        try:
            name = siblings.find_name_for(source.project, self.open(destination).project)
        except SiblingMissing:
            names = siblings.list_names(source.project)
            name = next((each for each in names if siblings.locate(source.project, each) == path), None)
        if name is None:
            wanted = f'{destination or os.path.basename(path or "")} = "{os.path.relpath(path or "", source.path)}"'
            problem = f"It needs a repository that the config of {source.path} lacks. Land this in [repos]: {wanted}"
            raise DocumentInvalid([Fault(line=None, problem=problem)])
        return name
