"""Says what the work on a plan, or on one phase of it, may change and must do."""

from __future__ import annotations

from gitext.plans.catalog import Catalog
from gitext.plans.model import Box, Plan
from gitext.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.globs import Globs


def path_limits(project: Project, catalog: Catalog, plan: Plan, phase: int | None) -> list[Globs]:
    """A file must be within each of these."""
    from gitext.globs import Globs

    box, place = phase_box(plan, phase), catalog.place_of(plan.id)
    listed = (plan.document.front.paths, box.parallel if box else None, place.slice.parallel if place else None)
    return [Globs(paths, project.cache) for paths in listed if paths]


def phase_box(plan: Plan, phase: int | None) -> Box | None:
    return next((box for box in plan.document.phases if box.number == str(phase)), None)


def open_boxes(plan: Plan, phase: int | None) -> tuple[str, ...]:
    numbers = [box.number for box in plan.document.leaves if not box.done]
    if phase is None:
        return tuple(numbers)
    # It is the landing that ticks a slice.
    own = None if plan.document.is_roadmap else str(phase)
    return tuple(number for number in numbers if number == own or number.startswith(f"{phase}."))
