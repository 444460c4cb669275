"""Shows a stored plan, and how two of its revisions differ."""

from __future__ import annotations

from gitext.errors import UsageError
from gitext.plans import shelf
from gitext.plans.model import Plan
from gitext.project import Project


def at(project: Project, plan_id: str, given: str | None) -> Plan:
    """The current revision, or the one whose id starts with `given`."""
    if given is None:
        return shelf.load(project, plan_id)
    matches = [it.revision for it in shelf.revisions(project, plan_id) if it.revision.startswith(given)]
    if len(matches) != 1:
        raise UsageError(
            "REVISION_UNKNOWN", f"{given} is not one revision of {plan_id}.", remediation=f"git repo plan log {plan_id}"
        )
    return shelf.load(project, plan_id, matches[0])


def with_scope(project: Project, plan_id: str, scope: str) -> Plan | None:
    """The last revision that had this scope."""
    matches = (
        shelf.load(project, plan_id, it.revision) for it in shelf.revisions(project, plan_id) if it.scope == scope
    )
    return next((plan for plan in matches if plan.scope == scope), None)


def stored_text(project: Project, plan: Plan) -> str:
    return (project.repo.read_file(plan.revision, shelf.TEXT_FILE) or b"").decode(errors="replace")


def editable_text(project: Project, plan: Plan) -> str:
    """The text with its revision, by which a later save notices that it is stale."""
    return stored_text(project, plan).replace("---\n", f"---\nrevision: {plan.revision[:12]}\n", 1)


def difference(old: str, new: str, old_label: str, new_label: str) -> str:
    import difflib

    return "\n".join(difflib.unified_diff(old.splitlines(), new.splitlines(), old_label, new_label, lineterm=""))
