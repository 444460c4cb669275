"""Works out which imported plans are new, and what to store for them."""

from __future__ import annotations

import itertools
import os

from gitext.markdown import DocumentInvalid, Fault
from gitext.plans import revisions, text_edits
from gitext.plans.backlogs import Backlogs, cycle_refusal
from gitext.plans.catalog import Catalog, summarise
from gitext.plans.importing.model import IMPORTED, SKIPPED, UNCHANGED, Candidate, Faults, ImportEntry
from gitext.plans.importing.sources import AGENCY_FILES
from gitext.plans.model import MISTAKES, Document, Plan
from gitext.project.project import Project
from gitext.project.siblings import Member
from gitext.text import utc_time


def decide(
    project: Project, catalog: Catalog, candidates: list[Candidate], faults: Faults
) -> tuple[list[revisions.PlanChange], list[ImportEntry]]:
    """Returns the revisions to store, and what becomes of each file. What is wrong goes into `faults`."""
    entries = []
    fresh: dict[str, Candidate] = {}
    for candidate in candidates:
        plan_id = candidate.document.front.id or ""
        if plan_id in catalog.plans:
            entries.append(_compare_with_first_import(project, candidate))
        elif plan_id in fresh:
            faults[candidate.path] = [Fault(line=None, problem=f"It has the same name as {fresh[plan_id].path}.")]
        else:
            fresh[plan_id] = candidate
    changes, known_ids = [], {*fresh, *catalog.plans}
    serials = _assign_serials(catalog, list(fresh.values()))
    for (plan_id, candidate), serial in zip(fresh.items(), serials, strict=True):
        front = candidate.document.front
        filled = {"serial": serial, "created": front.created or utc_time(), "author": front.author or project.actor}
        try:
            document = _prepare_for_storing(
                candidate.document.with_front(**filled),
                known_ids,
                is_placed=os.path.basename(candidate.path) in AGENCY_FILES,
            )
        except DocumentInvalid as invalid:
            faults[candidate.path] = invalid.faults
            continue
        changes.append(revisions.PlanChange(old=None, document=document, summary="Import"))
        moved = f"its serial {front.serial} was taken, so it has {serial}" if front.serial not in (None, serial) else ""
        note = "; ".join(filter(None, (moved, candidate.note)))
        entries.append(ImportEntry(path=candidate.path, outcome=IMPORTED, kind=document.kind, name=plan_id, note=note))
    _include(catalog, changes)
    return changes, entries


def _assign_serials(catalog: Catalog, candidates: list[Candidate]) -> list[int]:
    """Gives each candidate the serial that it asks for, or the next one if that is taken."""
    taken = {plan.serial for plan in catalog.plans.values()}
    kept = []
    for wanted in (candidate.document.front.serial for candidate in candidates):
        kept.append(None if wanted in taken else wanted)
        taken.add(wanted or 0)
    free = itertools.count(max(taken, default=0) + 1)
    return [serial or next(free) for serial in kept]


def _prepare_for_storing(document: Document, known_ids: set[str], *, is_placed: bool) -> Document:
    """With `is_placed`, its `NAME:ID` dependencies come from a workbase, and are known to be sound."""
    front = document.front
    own = (name for name in (*front.depends_on, front.roadmap) if name and not (is_placed and ":" in name))
    if unknown := [name for name in own if name not in known_ids]:
        raise DocumentInvalid([Fault(line=None, problem=f"It names {unknown[0]}, which is not a plan's id here.")])
    document = text_edits.reread(document)
    if document.section(MISTAKES) is None:
        raise DocumentInvalid([Fault(line=None, problem="A code fence is never closed.")])
    return document


def _compare_with_first_import(project: Project, candidate: Candidate) -> ImportEntry:
    """Reports on a file that was imported before.

    A stored plan is never overwritten: it may have been worked on, and approved.
    """
    plan_id = candidate.document.front.id or ""
    first = revisions.list_revisions(project, plan_id)[-1]
    original = revisions.load(project, plan_id, first.revision).document
    filled = {name: getattr(original.front, name) for name in ("serial", "name", "created", "author")}
    # These depend on `[repos]`, and earlier versions lacked them. What the file says of them is in the text.
    filled |= {name: getattr(original.front, name) for name in ("references", "branch", "base")}
    entry = ImportEntry(path=candidate.path, outcome=UNCHANGED, kind=original.kind, name=plan_id)
    if text_edits.text(candidate.document.with_front(**filled)) == text_edits.text(original):
        return entry
    return entry.replace(outcome=SKIPPED, note=f"it differs from what was imported as {plan_id}; edit that plan")


def _include(catalog: Catalog, changes: list[revisions.PlanChange]) -> None:
    plans = [
        Plan(id=change.document.front.id or "", revision="", scope="", document=change.document) for change in changes
    ]
    catalog.plans.update({plan.id: summarise(plan) for plan in plans})
    if plans:
        # This links every roadmap's slices anew.
        catalog.include(plans[0])


def refuse_cycle(backlogs: Backlogs, changes: dict[Member, list[revisions.PlanChange]]) -> None:
    """Refuses new plans that would close a cycle. `decide` has put them in their catalogs."""
    cycle = backlogs.cycle()
    if set(cycle) & {member.qualify(new.document.front.id or "") for member, own in changes.items() for new in own}:
        advice = "Nothing was imported. Take one of those dependencies out, then import again."
        raise cycle_refusal(cycle).replace(remediation=advice)
