"""Makes a plan from a title alone. It is a fast plan with no boxes, so its work needs only an approval to land."""

from __future__ import annotations

from collections.abc import Sequence

from gitext import markdown
from gitext.errors import UsageError
from gitext.plans import progress
from gitext.plans.model import GOAL, STEPS, VERIFY, Plan
from gitext.plans.save import save_plan
from gitext.project.project import Project

_BODY = f"## {GOAL}\nWhat the title says.\n\n## {STEPS}\n(none)\n\n## {VERIFY}\n(none)\n"


def add_plan(
    project: Project,
    title: str,
    *,
    paths: Sequence[str],
    after: Sequence[str],
    priority: int | None,
    references: Sequence[str] = (),
) -> Plan:
    """Stores the plan. If an unfinished one has the same title, paths and dependencies, that one is returned."""
    words = title.split()
    if not words:
        raise UsageError("USAGE", "A plan needs a title.", remediation='git repo plan add "TITLE"')
    lists = {"paths": list(paths), "depends_on": list(after), "references": list(references)}
    front = markdown.frontmatter({**lists, "priority": priority or 0})
    # Markdown drops the closing # of a heading, so one is added to protect the title's own.
    heading = ["#", *words, "#"] if not words[-1].strip("#") else ["#", *words]
    try:
        plan = save_plan(project, f"{front}{' '.join(heading)}\n\n{_BODY}".encode(errors="surrogateescape"))
    except markdown.DocumentInvalid as invalid:
        # The user wrote no file for a line number to point into.
        faults = [fault.replace(line=None) for fault in invalid.faults]
        raise markdown.DocumentInvalid(faults, "The plan") from None
    is_as_asked = priority in (None, plan.document.front.priority)
    return plan if is_as_asked else progress.set_priority(project, plan.id, priority or 0)
