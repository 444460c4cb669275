"""What a plan still waits for. Done means landed, and landed on the branch in question."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from gitext.plans.approvals import landed
from gitext.plans.approvals.rules import Wait
from gitext.plans.backlogs import Backlogs
from gitext.plans.catalog import Catalog
from gitext.plans.model import Slice, Summary
from gitext.project import siblings
from gitext.project.project import Project
from gitext.project.siblings import SiblingMissing


class Dependencies:
    """Says what plans wait for. `tip` must hold the dependencies' work; by default it is the default branch's.

    A sibling's plan must be on that sibling's default branch.
    """

    def __init__(self, project: Project, catalog: Catalog, tip: str | None = None, name: str | None = None) -> None:
        """`name` is for a sibling's own instance: what the asking repository calls it."""
        self._project = project
        self._catalog = catalog
        self._tip = tip
        self._name = name
        self._siblings: dict[str, Dependencies] = {}

    @cached_property
    def backlogs(self) -> Backlogs:
        return Backlogs(self._project, self._catalog)

    def unmet(self, plan_id: str, named: Sequence[str] | None = None) -> list[Wait]:
        """Returns each dependency that has not landed.

        `named` stands in for the plan's own depends_on, to judge an earlier revision.
        """
        catalog = self._catalog
        if named is None:
            named = catalog.plans[plan_id].depends_on if plan_id in catalog.plans else ()
        place = catalog.place_of(plan_id)
        waits = [self._judge_dependency(other) for other in named]
        if place:
            waits += map(_wait_for, self._explain_slices(place.roadmap, catalog.earlier_slices(plan_id)))
        return list({wait.message: wait for wait in waits if wait}.values())

    def unmet_for_slice(self, roadmap: Summary, number: int) -> list[Wait]:
        waits = map(_wait_for, self._explain_slices(roadmap, roadmap.slices_before(number)))
        return [*self.unmet(roadmap.id, roadmap.depends_on), *filter(None, waits)]

    def _judge_dependency(self, dependency: str) -> Wait | None:
        name, plan_id = siblings.split_name(dependency)
        if name is None:
            return _wait_for(self._explain_plan(plan_id))
        try:
            member = self.backlogs.follow(self.backlogs.home, name)
        except SiblingMissing as missing:
            message = f"It waits for {dependency}, but {missing.cause}."
            return Wait(message=message, sibling=name, is_unreachable=True, remediation=missing.remediation)
        if name not in self._siblings:
            self._siblings[name] = Dependencies(member.project, self.backlogs.catalog_of(member), name=name)
        wait = _wait_for(self._siblings[name]._explain_plan(plan_id))
        advice = f"Land that first. If it has landed in another clone: {member.aim('git pull && git repo sync')}"
        return wait and wait.replace(sibling=name, remediation=advice)

    def _explain_slices(self, roadmap: Summary, slices: Sequence[Slice]) -> list[str | None]:
        reasons: list[str | None] = []
        for earlier in slices:
            name = f"slice {earlier.number} of {roadmap.id}"
            if plans := self._catalog.plans_of(roadmap.id, earlier.number):
                reasons += map(self._explain_plan, plans)
            elif not earlier.done:
                reasons.append(f"{name}, which is not done")
            elif (roadmap.id, earlier.number) in self._absent:
                reasons.append(self._explain_absence(name))
        return reasons

    def _explain_plan(self, plan_id: str) -> str | None:
        """Says why a plan is still waited for, or returns None if it has landed here."""
        plan = self._catalog.plans.get(plan_id)
        label = f"{self._name}:{plan_id}" if self._name else plan_id
        if plan is None:
            return f"{label}, which is not in {'that' if self._name else 'this'} clone"
        if plan.status != "done":
            return f"{label}, which is {'archived' if plan.archived else 'not done'}"
        # One that is done without any landing was imported so.
        parts = [plan_id, *(other for own in plan.slices for other in self._catalog.plans_of(plan_id, own.number))]
        return None if self._absent_plans.isdisjoint(parts) else self._explain_absence(label)

    def _explain_absence(self, name: str) -> str:
        where = "there" if self._name else "here"
        return f"{name}, which has landed, but whose commits are not on {self._project.default_branch} {where}"

    @cached_property
    def _absent(self) -> set[landed.Part]:
        return landed.find_absent_parts(self._project, self._tip or self._project.default_or_upstream_tip())

    @cached_property
    def _absent_plans(self) -> set[str]:
        return {plan_id for plan_id, _ in self._absent}


def _wait_for(reason: str | None) -> Wait | None:
    return Wait(message=f"It waits for {reason}.") if reason else None
