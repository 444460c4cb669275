"""What a plan still waits for. Done means landed, and landed on the branch in question."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from gitext.plans.approvals import landed
from gitext.plans.catalog import Catalog
from gitext.plans.model import Slice, Summary
from gitext.project.project import Project


class Dependencies:
    """Says what plans wait for. `tip` must hold the dependencies' work; by default it is the default branch's."""

    def __init__(self, project: Project, catalog: Catalog, tip: str | None = None) -> None:
        self._project = project
        self._catalog = catalog
        self._tip = tip

    def unmet(self, plan_id: str, named: Sequence[str] | None = None) -> list[str]:
        """Returns a sentence for each dependency that has not landed.

        `named` stands in for the plan's own depends_on, to judge an earlier revision.
        """
        catalog = self._catalog
        if named is None:
            named = catalog.plans[plan_id].depends_on if plan_id in catalog.plans else ()
        place = catalog.place_of(plan_id)
        reasons = [self._explain_plan(other) for other in named]
        if place:
            reasons += self._explain_slices(place.roadmap, catalog.earlier_slices(plan_id))
        return [f"It waits for {reason}." for reason in dict.fromkeys(reasons) if reason]

    def unmet_for_slice(self, roadmap: Summary, number: int) -> list[str]:
        reasons = self._explain_slices(roadmap, roadmap.slices_before(number))
        return self.unmet(roadmap.id, roadmap.depends_on) + [f"It waits for {reason}." for reason in reasons if reason]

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
        if plan is None:
            return f"{plan_id}, which is not in this clone"
        if plan.status != "done":
            return f"{plan_id}, which is {'archived' if plan.archived else 'not done'}"
        # One that is done without any landing was imported so.
        parts = [plan_id, *(other for own in plan.slices for other in self._catalog.plans_of(plan_id, own.number))]
        return None if self._absent_plans.isdisjoint(parts) else self._explain_absence(plan_id)

    def _explain_absence(self, name: str) -> str:
        return f"{name}, which has landed, but whose commits are not on {self._project.default_branch} here"

    @cached_property
    def _absent(self) -> set[landed.Part]:
        return landed.find_absent_parts(self._project, self._tip or self._project.default_or_upstream_tip())

    @cached_property
    def _absent_plans(self) -> set[str]:
        return {plan_id for plan_id, _ in self._absent}
