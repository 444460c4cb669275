"""Keeps a plan's status, and its roadmap's boxes, in step with its landings. Doing so twice changes nothing."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.errors import Refusal
from gitext.plans import progress, revisions
from gitext.plans.approvals import gate, landed
from gitext.plans.catalog import Catalog
from gitext.plans.model import Plan
from gitext.project import override
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord


def follow_landings(project: Project, added: Sequence[LandingRecord], withdrawn: Sequence[LandingRecord] = ()) -> None:
    """Updates plans and roadmaps once landing records are stored or withdrawn.

    The branch has moved by then, so a broken plan is only a warning. A plan is done only on the default branch, or
    on its own `base`.
    """
    for record in (*withdrawn, *added):
        if record.plan is None or record.proposed or (record.onto and not _is_its_base(project, record)):
            continue
        try:
            _update_status(project, revisions.load(project, record.plan), record.phase, done=record in added)
        except Refusal as refusal:
            project.listener.warn(f"The status of {record.plan} was left as it is. {refusal.message}")


def _is_its_base(project: Project, record: LandingRecord) -> bool:
    catalog = Catalog(project)
    return record.plan in catalog.plans and catalog.find_target(record.plan or "") == record.onto


def declare_done(project: Project, plan: Plan, phase: int | None) -> Plan:
    """Records a landing for a plan, phase or slice whose work is on the default branch without one."""
    tip = project.default_tip()
    if tip is None:
        raise Refusal("NO_COMMITS", f"Nothing has landed on {project.default_branch} yet.", remediation="git pull")
    if phase is not None or not _is_shown_by_landings(project, plan, tip):
        override.refuse_agent(project, "declare a plan done whose work no landing shows")
    if faults := gate.PlanGate(project, project.gate_config().plans, tip).judge(plan, phase, (), tip):
        raise Refusal(faults[0].code, faults[0].message, remediation=faults[0].remediation)
    tie = {"plan": plan.id, "scope": plan.scope, "phase": phase}
    record = LandingRecord.new(project, tip, branch=project.default_branch, original_tip=tip, base=tip, **tie)
    store.append(project, [record])
    follow_landings(project, [record])
    return revisions.load(project, plan.id)


def _is_shown_by_landings(project: Project, plan: Plan, tip: str) -> bool:
    """Says whether some of the plan has landed, each parallel phase included, and `tip` holds all that has."""
    parts = {part for part in landed.landings(project) if part[0] == plan.id}
    if not parts or parts & landed.find_absent_parts(project, tip):
        return False
    return _have_phases_landed(project, plan, parallel_only=True)


def _update_status(project: Project, plan: Plan, phase: int | None, *, done: bool) -> None:
    document = plan.document
    if document.is_roadmap:
        progress.tick(project, plan.id, [str(phase)], done=done)
        return
    is_part = phase is not None
    if done and is_part and not (all(box.done for box in document.leaves) and _have_phases_landed(project, plan)):
        return
    if done or document.front.status == "done":
        progress.set_status(project, plan.id, "done" if done else "in-progress")
    catalog = Catalog(project)
    if place := catalog.place_of(plan.id):
        siblings = catalog.plans_of(place.roadmap.id, place.slice.number)
        if not done or all(catalog.plans[sibling].status == "done" for sibling in siblings):
            progress.tick(project, place.roadmap.id, [str(place.slice.number)], done=done)


def _have_phases_landed(project: Project, plan: Plan, *, parallel_only: bool = False) -> bool:
    parts = landed.landings(project)
    phases = (box for box in plan.document.phases if box.parallel or not parallel_only)
    return all((plan.id, int(box.number)) in parts for box in phases)
