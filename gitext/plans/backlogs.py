"""The plans of this repository and of its siblings, with the `NAME:ID` dependencies between them."""

from __future__ import annotations

import graphlib

from gitext.errors import Refusal
from gitext.plans.catalog import Catalog
from gitext.project import siblings
from gitext.project.project import Project
from gitext.project.siblings import Member, SiblingMissing


class Backlogs:
    """Reads each repository's catalog once, and only when a plan leads there.

    A plan has one label here, whatever its own repository and the others call it: `ID` at home, `NAME:ID` in a sibling,
    and `NAME/OTHER:ID` in a repository that only a sibling names.
    """

    def __init__(self, project: Project, catalog: Catalog | None = None) -> None:
        self.home = Member(name=None, project=project)
        self._catalogs: dict[str | None, Catalog] = {None: catalog} if catalog else {}
        self._members = {siblings.identify(project): self.home}
        self._followed: dict[tuple[str | None, str], Member | SiblingMissing] = {}

    def catalog_of(self, member: Member) -> Catalog:
        if member.name not in self._catalogs:
            self._catalogs[member.name] = Catalog(member.project)
        return self._catalogs[member.name]

    def admit(self, member: Member, catalog: Catalog) -> None:
        """Takes in a sibling whose catalog has been read already."""
        self._members[siblings.identify(member.project)] = member
        self._catalogs[member.name] = catalog

    def follow(self, source: Member, name: str | None) -> Member:
        """Returns the repository that `source` knows by this name, or raises SiblingMissing."""
        if name is None:
            return source
        if (source.name, name) not in self._followed:
            try:
                self._followed[source.name, name] = self._open(source, name)
            except SiblingMissing as missing:
                self._followed[source.name, name] = missing
        found = self._followed[source.name, name]
        if isinstance(found, SiblingMissing):
            raise found.with_traceback(None)
        return found

    def _open(self, source: Member, name: str) -> Member:
        project = siblings.find(source.project, name)
        key = siblings.identify(project)
        if key not in self._members:
            label = siblings.find_name_for(self.home.project, project) or f"{source.name}/{name}"
            self._members[key] = Member(name=label, project=project)
        return self._members[key]

    def resolve(self, given: str) -> str:
        """Turns what a user typed for a plan, here or in a sibling, into the `ID` or `NAME:ID` that is stored."""
        name, wanted = siblings.split_name(given.strip())
        member = self.follow(self.home, name)
        try:
            plan_id = self.catalog_of(member).find(wanted).id
        except Refusal as refusal:
            raise member.restate(refusal) from None
        return plan_id if member is self.home else f"{name}:{plan_id}"

    def label(self, source: Member, dependency: str) -> str:
        """Returns the label of a plan that one of `source` depends on, even if its repository is missing."""
        if ":" not in dependency:
            return source.qualify(dependency)
        name, plan_id = siblings.split_name(dependency)
        try:
            return self.follow(source, name).qualify(plan_id)
        except SiblingMissing:
            is_ours_too = siblings.locate(source.project, name or "") == siblings.locate(self.home.project, name or "")
            return dependency if is_ours_too else f"{source.name}/{dependency}"

    def cycle(self) -> list[str]:
        """Returns the labels around a cycle among the repositories met so far and those that their plans lead to.

        The first label is repeated last.
        """
        needs: dict[str, list[str]] = {}
        read: set[str | None] = set()
        # Labelling a dependency admits its repository, whose plans are then read in turn.
        while unread := [each for each in self._members.values() if each.name not in read]:
            member, catalog = unread[0], self.catalog_of(unread[0])
            read.add(member.name)
            for plan_id in catalog.plans:
                needs[member.qualify(plan_id)] = [self.label(member, other) for other in catalog.dependencies(plan_id)]
        try:
            graphlib.TopologicalSorter(needs).prepare()
        except graphlib.CycleError as error:
            return list(reversed(error.args[1]))
        return []


def cycle_refusal(cycle: list[str]) -> Refusal:
    own = next((label for label in cycle if ":" not in label), None)
    return Refusal(
        "PLAN_CYCLE",
        f"Plans cannot wait for each other: {' needs '.join(cycle)}.",
        remediation="Take one of those out of depends_on" + (f": git repo plan edit {own}" if own else "."),
        fields={"cycle": cycle},
    )
