"""Says what the work on a plan, or on one phase of it, may change and must do.

Gathers the facts by which work is held to its plan, for `finish`, `verify` and the server alike.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property

from gitext.git import cherry_pick, diffs, history
from gitext.git.history import Commit
from gitext.plans import revisions
from gitext.plans.approvals import rules
from gitext.plans.approvals.dependencies import Dependencies
from gitext.plans.approvals.rules import Facts, Fault
from gitext.plans.approvals.tally import Counter
from gitext.plans.catalog import Catalog, summarise
from gitext.plans.model import Box, Plan
from gitext.project.config.model import PlansConfig
from gitext.project.globs import Globs
from gitext.project.project import Project


def path_limits(project: Project, catalog: Catalog, plan: Plan, phase: int | None) -> list[Globs]:
    """A file must be within each of these."""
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
        return rules.judge(facts)

    @cached_property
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
            return revisions.load(project, plan_id)
    except revisions.Unreadable as error:
        if project.repo.find(revisions.PREFIX + plan_id):
            return Fault(code=error.code, message=error.message, remediation=error.remediation)
    message = f"The plan {plan_id} is not in this repository."
    return Fault(code="PLAN_UNKNOWN", message=message, remediation="git repo sync", missing=True)


def files_of(project: Project, commits: Sequence[Commit]) -> set[str]:
    """What any of the commits changes, even if a later one changes it back. A merge counts for its own edits."""
    repo = project.repo
    taken_in = history.find_subtrees(repo, commits)
    commits = [commit for commit in commits if commit.id not in taken_in.imported]
    files = {change.path for change in diffs.in_commits(repo, [it.id for it in commits])} if commits else set()
    for commit in commits:
        if commit.id in taken_in.merges:
            files.update(change.path for change in diffs.between(repo, commit.parents[0], commit.id))
        elif len(commit.parents) == 2:
            plain = cherry_pick.merge_commits(repo, *commit.parents).tree
            files.update(change.path for change in diffs.between(repo, plain, commit.id))
        elif commit.is_merge:
            sides = ({change.path for change in diffs.between(repo, it, commit.id)} for it in commit.parents)
            files.update(set.intersection(*sides))
    return files
