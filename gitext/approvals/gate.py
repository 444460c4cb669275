"""Gathers the facts by which work is held to its plan, for `finish`, `verify` and the server alike."""

from __future__ import annotations

from gitext.approvals.counting import Counter
from gitext.approvals.dependencies import Dependencies
from gitext.approvals.limits import open_boxes, path_limits, phase_box
from gitext.config.plans import PlansConfig
from gitext.git import changes, merging, subtrees
from gitext.git.history import Commit
from gitext.plans import shelf
from gitext.plans.catalog import Catalog, summarise
from gitext.plans.model import Plan
from gitext.policy import plan_gate
from gitext.policy.plan_gate import Facts, Fault
from gitext.project import Project
from gitext.value import once

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence


class Gate:
    """`trusted` is the commit whose allowed signers count."""

    def __init__(self, project: Project, rules: PlansConfig, trusted: str | None) -> None:
        self._project = project
        self._counter = Counter(project, rules, trusted)

    def judge(self, plan: Plan, phase: int | None, files: Collection[str], onto: str | None) -> list[Fault]:
        """`onto` is the commit that must hold the work of the plan's dependencies."""
        if fault := misfit(plan, phase):
            return [fault]
        summary = summarise(plan)
        standing = self._counter.standing(summary)
        dependencies = Dependencies(self._project, self._catalog, onto)
        if phase and summary.is_roadmap:
            unmet = dependencies.unmet_for_slice(summary, phase)
        else:
            unmet = dependencies.unmet(plan.id, summary.depends_on)
        limits = path_limits(self._project, self._catalog, plan, phase) if files else []
        facts = Facts(
            plan=plan.id,
            approval=standing.state,
            approvers=len(standing.approvers),
            needed=standing.needed,
            uncounted=standing.uncounted,
            archived=summary.archived and summary.status != "done",
            open_boxes=open_boxes(plan, phase),
            unmet=tuple(unmet),
            outside=tuple(sorted(path for path in files if not all(limit.matches(path) for limit in limits))),
        )
        return plan_gate.judge(facts)

    @once
    def _catalog(self) -> Catalog:
        return Catalog(self._project)


def misfit(plan: Plan, phase: int | None) -> Fault | None:
    """Why no work can be tied to this plan or part, if so."""
    if phase_box(plan, phase) or (phase is None and not plan.document.is_roadmap):
        return None
    word = "slice" if plan.document.is_roadmap else "phase"
    numbers = ", ".join(box.number for box in plan.document.phases)
    problem = f"{plan.id} has no {word} {phase}" if phase else f"{plan.id} is a roadmap, which lands a slice at a time"
    return Fault(
        code="PLAN_PHASE_UNKNOWN",
        message=f"{problem}. Its {word}s are {numbers}.",
        remediation=f"Name one with --{word} N. To read them: git repo plan show {plan.id}",
    )


def current(project: Project, plan_id: str) -> Plan | Fault:
    # The id may come from a fetched record, where it could spell any revision.
    try:
        if plan_id.replace("-", "").isalnum():
            return shelf.load(project, plan_id)
    except shelf.Unreadable as error:
        if project.repo.find(shelf.PREFIX + plan_id):
            return Fault(code=error.code, message=error.message, remediation=error.remediation)
    message = f"The plan {plan_id} is not in this repository."
    return Fault(code="PLAN_UNKNOWN", message=message, remediation="git repo sync", missing=True)


def files_of(project: Project, commits: Sequence[Commit]) -> set[str]:
    """What any of the commits changes, even if a later one changes it back. A merge counts for its own edits."""
    repo = project.repo
    taken_in = subtrees.among(repo, commits)
    commits = [commit for commit in commits if commit.id not in taken_in.imported]
    files = {change.path for change in changes.in_commits(repo, [it.id for it in commits])} if commits else set()
    for commit in commits:
        if commit.id in taken_in.merges:
            files.update(change.path for change in changes.between(repo, commit.parents[0], commit.id))
        elif len(commit.parents) == 2:
            plain = merging.merge(repo, *commit.parents).tree
            files.update(change.path for change in changes.between(repo, plain, commit.id))
        elif commit.is_merge:
            sides = ({change.path for change in changes.between(repo, it, commit.id)} for it in commit.parents)
            files.update(set.intersection(*sides))
    return files
