"""Ties a worktree to a plan, or to one phase or slice of it."""

from __future__ import annotations

from functools import partial

from gitext.errors import Refusal, UsageError
from gitext.plans import catalog, progress, revisions
from gitext.plans.approvals import decisions, gate
from gitext.plans.claims import leases
from gitext.plans.model import Plan
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.workflow.worktrees.add import Added, add_worktree


def load_workable_plan(project: Project, given: str, phase: int | None) -> Plan:
    """Loads the plan that a user means, and refuses if work cannot start on it."""
    plan = revisions.load(project, catalog.resolve(project, given))
    front = plan.document.front
    if fault := gate.judge_phase(plan, phase):
        raise UsageError(fault.code, fault.message, remediation=fault.remediation)
    if front.archived:
        raise Refusal("PLAN_ARCHIVED", f"{plan.id} is archived.", remediation=f"git repo plan restore {plan.id}")
    if front.status == "done":
        raise Refusal(
            "PLAN_DONE",
            f"{plan.id} is done, and its approval covers no further work.",
            remediation="Write a plan for that: git repo plan new --fast",
        )
    return plan


def start_plan(project: Project, plan: Plan) -> None:
    """Marks the plan as in progress, renews its claim, and warns if it lacks approval."""
    started = progress.set_status(project, plan.id, "in-progress")
    leases.renew(project, plan.id)
    if not decisions.standing_of(project, started).is_approved:
        project.listener.warn(f"{plan.id} cannot land until it is approved: git repo plan approve {plan.id}")


def add_tied_worktree(
    project: Project,
    name: str,
    given: str,
    phase: int | None,
    *,
    branch: str | None,
    base: str | None,
    onto: str | None = None,
    carry: bool,
    owner: str | None,
    setup: bool = True,
) -> Added:
    """Adds a worktree that is tied to a plan, and starts the plan."""
    plan = load_workable_plan(project, given, phase)
    start = partial(start_plan, project, plan)
    added = add_worktree(
        project,
        name,
        branch=branch,
        base=base,
        onto=onto,
        carry=carry,
        owner=owner,
        plan=plan.id,
        phase=phase,
        setup=setup,
        on_created=start,
    )
    return added.replace(plan=plan.id)


def tie_to_plan(project: Project, name: str | None, given: str | None, phase: int | None) -> Worktree:
    """Ties the named worktree, or the current one, to a plan. Without a plan, it unties the worktree."""
    plan = load_workable_plan(project, given, phase) if given else None
    here = registry.label_of(project.repo.git_dir)
    name = name or (here.name if here else None)
    if name is None:
        raise UsageError("USAGE", "Say which worktree to tie.", remediation="git repo worktree list")
    with registry.lock(project, name):
        worktree = registry.find(project, name)
        if worktree is None:
            raise registry.unknown_name_error(project, name)
        label = worktree.label.replace(plan=plan.id if plan else None, phase=phase if plan else None)
        registry.write_label(worktree.checkout.git_dir, label)
    if plan:
        start_plan(project, plan)
    return worktree.replace(label=label)
