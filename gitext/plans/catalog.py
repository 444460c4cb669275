"""All plans at a glance, and how they depend on each other. Only those that changed are read again."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from gitext.errors import Refusal
from gitext.git import refs
from gitext.plans import revisions
from gitext.plans.model import ORDER, Plan, Slice, Summary
from gitext.project import state_files
from gitext.project.cache import Index
from gitext.project.project import Project
from gitext.text import some
from gitext.value import Value

_FOR_A_SIBLING = "For a sibling's plan, run the command in that repository, and give only what follows the colon."


class RoadmapPlace(Value):
    """Where a plan is in a roadmap."""

    roadmap: Summary
    slice: Slice


class Catalog:
    """A summary of every plan in this clone, with the links between roadmaps' slices and their plans."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.plans: dict[str, Summary] = _read_summaries(project)
        """By id, in the order of their serials. Roadmaps and archived plans are among them."""
        self._slice_plans: dict[tuple[str, int], list[str]] = {}
        self._places: dict[str, RoadmapPlace] = {}
        self._link_slices()

    def find(self, given: str) -> Summary:
        """Finds a plan by id, serial, name or the start of an id, and refuses unless exactly one fits."""
        wanted = given.strip().lower().removeprefix("#")
        if wanted in self.plans:
            return self.plans[wanted]
        plans = self.plans.values()
        if wanted.isdecimal():
            matches = [plan for plan in plans if str(plan.serial) == wanted.lstrip("0")]
        else:
            named = [plan for plan in plans if plan.name == wanted]
            matches = named or [plan for plan in plans if len(wanted) >= 4 and plan.id.startswith(wanted)]
        matches = [plan for plan in matches if not plan.archived] or matches
        if len(matches) == 1:
            return matches[0]
        ids = [plan.id for plan in matches]
        advice = _FOR_A_SIBLING if ":" in wanted else self._project.spell_after_sync("git repo plan list")
        raise Refusal(
            "PLAN_AMBIGUOUS" if ids else "PLAN_UNKNOWN",
            f"{given} could be {some(ids)}." if ids else f"There is no plan {given} in this clone.",
            remediation="Name it by its id." if ids else advice,
            fields={"given": given, "ids": ids},
        )

    def place_of(self, plan_id: str) -> RoadmapPlace | None:
        return self._places.get(plan_id)

    def plans_of(self, roadmap_id: str, slice_number: int) -> list[str]:
        """Returns the ids of the unarchived plans that carry out a slice."""
        return self._slice_plans.get((roadmap_id, slice_number), [])

    def earlier_slices(self, plan_id: str) -> list[Slice]:
        """Returns the slices that must land before the plan's own."""
        place = self.place_of(plan_id)
        return place.roadmap.slices_before(place.slice.number) if place else []

    def dependencies(self, plan_id: str) -> list[str]:
        """Returns the plans that a plan names, and those of its roadmap's earlier slices. Some may be unknown here."""
        named = self.plans[plan_id].depends_on if plan_id in self.plans else ()
        place = self.place_of(plan_id)
        if place is None:
            return list(named)
        implied = (
            other
            for earlier in self.earlier_slices(plan_id)
            for other in self.plans_of(place.roadmap.id, earlier.number)
        )
        return list(dict.fromkeys([*named, *implied]))

    def find_target(self, plan_id: str) -> str | None:
        """Returns the branch that a plan's `base` makes it land on. Another plan's branch leads to that plan's."""
        base, seen = self.plans[plan_id].base, set()
        while base in self._by_branch and base not in seen:
            seen.add(base)
            base = self._by_branch[base].base
        return base

    @cached_property
    def _by_branch(self) -> dict[str | None, Summary]:
        return {plan.branch: plan for plan in self.plans.values() if plan.branch}

    def include(self, plan: Plan) -> None:
        """Takes in a revision that is not stored yet, to see what it would lead to."""
        self.plans[plan.id] = summarise(plan)
        self._link_slices()

    def _link_slices(self) -> None:
        roadmaps = [plan for plan in self.plans.values() if plan.slices]
        slices = {
            (roadmap.id, part.number): RoadmapPlace(roadmap=roadmap, slice=part)
            for roadmap in roadmaps
            for part in roadmap.slices
        }
        self._places = {place.slice.location: place for place in slices.values() if place.slice.location in self.plans}
        for plan in self.plans.values():
            if plan.roadmap and plan.slice is not None and (place := slices.get((plan.roadmap, plan.slice))):
                self._places[plan.id] = place
        self._slice_plans = {}
        for plan_id, place in self._places.items():
            if not self.plans[plan_id].archived:
                self._slice_plans.setdefault((place.roadmap.id, place.slice.number), []).append(plan_id)


def resolve(project: Project, given: str) -> str:
    """Returns the id of the plan that a user means. An exact id needs no catalog."""
    is_id = given.replace("-", "").isalnum() and project.repo.find(revisions.PREFIX + given)
    return given if is_id else Catalog(project).find(given).id


def summarise(plan: Plan) -> Summary:
    document, front = plan.document, plan.document.front
    return Summary(
        id=plan.id,
        revision=plan.revision,
        scope=plan.scope,
        kind=document.kind,
        serial=front.serial or 0,
        name=front.name or plan.id,
        title=document.title,
        status=front.status or "ready",
        priority=front.priority,
        archived=front.archived,
        created=front.created or "",
        author=front.author or "",
        ticket=front.ticket,
        paths=front.paths,
        depends_on=front.depends_on,
        references=front.references,
        branch=front.branch,
        base=front.base,
        roadmap=front.roadmap,
        slice=front.slice,
        boxes=len(document.leaves),
        open_boxes=sum(not box.done for box in document.leaves),
        slices=tuple(
            Slice(number=int(box.number), done=box.done, text=box.text, parallel=box.parallel, location=box.location)
            for box in document.boxes
            if box.section == ORDER and not box.parent
        ),
    )


def _read_summaries(project: Project) -> dict[str, Summary]:
    tips = {
        ref.removeprefix(revisions.PREFIX): tip for ref, tip in refs.list_refs(project.repo, revisions.PREFIX).items()
    }
    index = Index(project.cache, f"plans of {len(Summary.FIELDS)} fields")
    index.update(dict.fromkeys(index.rows.keys() - tips.keys()))
    unreadable = []
    for plan_id, tip in tips.items():
        if plan_id in index.rows and index.rows[plan_id][0] == tip:
            continue
        try:
            index.update({plan_id: _pack(summarise(revisions.load(project, plan_id, tip)))})
        except revisions.PlanUnreadable as error:
            index.update({plan_id: None})
            unreadable.append(error.message)
    if unreadable:
        project.listener.warn(f"{unreadable[0]} It is left out.")
    index.save()
    ordered = sorted(map(_unpack, index.rows.values()), key=lambda plan: (plan.serial, plan.created, plan.id))
    return {plan.id: plan for plan in ordered}


def _pack(summary: Summary) -> list[Any]:
    """Makes a row of the index: the revision, then the fields. Leaving out their names makes it load faster."""
    return [summary.revision, *(state_files.encode(getattr(summary, name)) for name in Summary.FIELDS)]


def _unpack(row: list[Any]) -> Summary:
    fields = dict(zip(Summary.FIELDS, row[1:], strict=True))
    fields["paths"], fields["depends_on"] = tuple(fields["paths"]), tuple(fields["depends_on"])
    fields["references"] = tuple(fields["references"])
    fields["slices"] = state_files.decode(fields["slices"]) if fields["slices"] else ()
    return Summary(**fields)
