"""Says which paths the work on a plan may change."""

from __future__ import annotations

from gitext.globs import Globs
from gitext.plans.catalog import Catalog
from gitext.plans.model import Box, Plan
from gitext.project import Project


def path_limits(project: Project, catalog: Catalog, plan: Plan, phase: int | None) -> list[Globs]:
    """A file must be within each of these."""
    box, place = phase_box(plan, phase), catalog.place_of(plan.id)
    listed = (plan.document.front.paths, box.parallel if box else None, place.slice.parallel if place else None)
    return [Globs(paths, project.cache) for paths in listed if paths]


def phase_box(plan: Plan, phase: int | None) -> Box | None:
    return next((box for box in plan.document.phases if box.number == str(phase)), None)
