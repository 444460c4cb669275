"""Ties a worktree to a plan, or to one phase or slice of it."""

from __future__ import annotations

from gitext.errors import Refusal, UsageError
from gitext.git import refs
from gitext.plans import catalog, progress, revisions
from gitext.plans.approvals import decisions, gate
from gitext.plans.claims import leases
from gitext.plans.model import Plan
from gitext.plans.work import references
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.registry import Worktree
from gitext.workflow.worktrees import reference_checkouts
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
    """Adds a worktree that is tied to a plan, and starts the plan. What is not given comes from the plan."""
    plan = load_workable_plan(project, given, phase)
    pins = references.choose_pins(project, plan.document.front.references)
    if branch is None and phase is None:
        branch = _choose_branch(project, plan, has_start=carry or base is not None)
    if plan.document.front.base and onto is None:
        base, onto = _choose_base(project, plan, base, may_stack=not (carry or _has_branch(project, branch)))

    def start() -> None:
        if pins and (worktree := registry.find(project, name)):
            reference_checkouts.provide(project, worktree.checkout.git_dir, pins)
        start_plan(project, plan)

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


def _has_branch(project: Project, branch: str | None) -> bool:
    return bool(branch and project.repo.resolve(refs.HEADS + branch))


def _choose_branch(project: Project, plan: Plan, *, has_start: bool) -> str | None:
    """Returns the plan's branch, unless it exists and so cannot start from somewhere else, as after a handoff."""
    branch = plan.document.front.branch
    return None if has_start and _has_branch(project, branch) else branch


def _choose_base(project: Project, plan: Plan, given: str | None, *, may_stack: bool) -> tuple[str | None, str | None]:
    """Returns `--base` and `--onto` for a plan with a `base`. It is stacked on a worktree that has that branch."""
    base, target = plan.document.front.base or "", catalog.Catalog(project).find_target(plan.id)
    parent = registry.find_by_branch(project, base)
    if parent and given is None and may_stack and not (base == target and parent.label.has_taken(base)):
        return base, None
    return given, target


def refresh_references(project: Project, worktree: Worktree) -> None:
    """Gives a worktree the references that its plan names by now. Those that it has stay at their commits."""
    git_dir = worktree.checkout.git_dir
    named = revisions.load(project, worktree.label.plan).document.front.references if worktree.label.plan else ()
    reference_checkouts.provide(
        project, git_dir, references.choose_pins(project, named, references.list_present_pins(git_dir))
    )


def tie_to_plan(project: Project, name: str | None, given: str | None, phase: int | None) -> Worktree:
    """Ties the named worktree, or the current one, to a plan. Without a plan, it unties the worktree."""
    plan = load_workable_plan(project, given, phase) if given else None
    here = registry.label_of(project.repo.git_dir)
    name = name or (here.name if here else None)
    if name is None:
        raise UsageError("USAGE", "Say which worktree to tie.", remediation="git repo worktree list")
    with registry.lock(project, name):
        worktree = registry.require(project, name)
        pins = references.choose_pins(project, plan.document.front.references if plan else ())
        reference_checkouts.provide(project, worktree.checkout.git_dir, pins)
        label = worktree.label.replace(plan=plan.id if plan else None, phase=phase if plan else None)
        registry.write_label(worktree.checkout.git_dir, label)
    if plan:
        start_plan(project, plan)
    return worktree.replace(label=label)
