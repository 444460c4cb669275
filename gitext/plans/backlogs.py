"""The plans of this repository and of its siblings, with the `NAME:ID` dependencies between them."""

from __future__ import annotations

import contextlib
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

    def follow(self, source: Member, name: str | None) -> Member:
        """Returns the repository that `source` knows by this name, or raises SiblingMissing."""
        if name is None:
            return source
        if (source.name, name) not in self._followed:
            try:
                self._followed[source.name, name] = self._admit(source, name)
            except SiblingMissing as missing:
                self._followed[source.name, name] = missing
        found = self._followed[source.name, name]
        if isinstance(found, SiblingMissing):
            raise found.with_traceback(None)
        return found

    def _admit(self, source: Member, name: str) -> Member:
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
        name, plan_id = siblings.split_name(dependency)
        try:
            return self.follow(source, name).qualify(plan_id)
        except SiblingMissing:
            is_ours_too = siblings.locate(source.project, name or "") == siblings.locate(self.home.project, name or "")
            return dependency if is_ours_too else f"{source.name}/{dependency}"

    def cycle(self, members: list[Member] | None = None) -> list[str]:
        """Returns the labels around a cycle that these repositories' plans lead to, with the first repeated last."""
        needs: dict[str, list[str]] = {}
        pending = [(member, plan_id) for member in members or [self.home] for plan_id in self.catalog_of(member).plans]
        for member, plan_id in pending:
            if member.qualify(plan_id) in needs:
                continue
            reached = self._list_needed(member, plan_id)
            needs[member.qualify(plan_id)] = [other.qualify(other_id) for other, other_id in reached]
            pending += reached
        try:
            graphlib.TopologicalSorter(needs).prepare()
        except graphlib.CycleError as error:
            return list(reversed(error.args[1]))
        return []

    def _list_needed(self, member: Member, plan_id: str) -> list[tuple[Member, str]]:
        needed = []
        for name, other_id in map(siblings.split_name, self.catalog_of(member).dependencies(plan_id)):
            with contextlib.suppress(SiblingMissing):
                needed.append((self.follow(member, name), other_id))
        return needed


def cycle_refusal(cycle: list[str]) -> Refusal:
    own = next((label for label in cycle if ":" not in label), None)
    return Refusal(
        "PLAN_CYCLE",
        f"Plans cannot wait for each other: {' needs '.join(cycle)}.",
        remediation="Take one of those out of depends_on" + (f": git repo plan edit {own}" if own else "."),
        fields={"cycle": cycle},
    )
