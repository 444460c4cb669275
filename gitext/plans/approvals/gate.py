"""Holds work to its plan, or to one phase of it, for `finish`, `verify` and the server alike."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property

from gitext.git import cherry_pick, diffs
from gitext.git.history import Commit
from gitext.git.subtrees import find_subtrees
from gitext.plans import revisions
from gitext.plans.approvals import rules
from gitext.plans.approvals.dependencies import Dependencies
from gitext.plans.approvals.rules import PlanFacts, PlanFault
from gitext.plans.approvals.tally import ApprovalCounter
from gitext.plans.catalog import Catalog, summarise
from gitext.plans.model import Plan
from gitext.plans.shared_files import SharedFiles
from gitext.project.config.model import PlansConfig
from gitext.project.globs import Globs
from gitext.project.project import Project


def path_limits(project: Project, catalog: Catalog, plan: Plan, phase: int | None) -> list[Globs]:
    """Returns the paths of the plan, of its parallel phase and of its parallel slice. A file must be within each."""
    box, place = plan.document.find_phase(phase), catalog.place_of(plan.id)
    listed = (plan.document.front.paths, box.parallel if box else None, place.slice.parallel if place else None)
    return [Globs(paths, project.cache) for paths in listed if paths]


def open_boxes(plan: Plan, phase: int | None) -> tuple[str, ...]:
    """Returns the numbers of the boxes that must still be ticked before the plan or the phase can land."""
    numbers = [box.number for box in plan.document.leaves if not box.done]
    if phase is None:
        return tuple(numbers)
    part = plan.document.find_phase(phase)
    written = part.number if part else str(phase)
    # It is the landing that ticks a slice.
    own = None if plan.document.is_roadmap else written
    return tuple(number for number in numbers if number == own or number.startswith(f"{written}."))


class PlanGate:
    """Gathers the facts about a plan for `rules` to judge. `trusted` is the commit whose allowed signers count."""

    def __init__(self, project: Project, rules: PlansConfig, trusted: str | None) -> None:
        self._project = project
        self._counter = ApprovalCounter(project, rules, trusted)
        self._shared = SharedFiles(rules.shared, project.cache)

    def judge(self, plan: Plan, phase: int | None, files: Collection[str], onto: str | None) -> list[PlanFault]:
        """Returns why a change of `files` may not land. `onto` is the commit that must hold the dependencies' work."""
        if fault := judge_phase(plan, phase):
            return [fault]
        summary = summarise(plan)
        standing = self._counter.standing(summary)
        dependencies = Dependencies(self._project, self._catalog, onto)
        if phase is not None and summary.is_roadmap:
            unmet = dependencies.unmet_for_slice(summary, phase)
        else:
            unmet = dependencies.unmet(plan.id, summary.depends_on)
        limits = path_limits(self._project, self._catalog, plan, phase) if files else []
        outside = (path for path in files if not all(limit.matches(path) for limit in limits))
        facts = PlanFacts(
            plan=plan.id,
            approval=standing.state,
            approvers=len(standing.approvers),
            needed=standing.needed,
            uncounted=standing.uncounted,
            archived=summary.archived and summary.status != "done",
            open_boxes=open_boxes(plan, phase),
            unmet=tuple(unmet),
            outside=tuple(sorted(path for path in outside if not self._shared.matches(path))),
        )
        return rules.judge(facts)

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self._project)


def judge_phase(plan: Plan, phase: int | None) -> PlanFault | None:
    """Returns a fault if the plan has no such phase, or is a roadmap and no slice is named."""
    if plan.document.find_phase(phase) or (phase is None and not plan.document.is_roadmap):
        return None
    word = "slice" if plan.document.is_roadmap else "phase"
    numbers = ", ".join(box.number for box in plan.document.phases)
    problem = "is a roadmap, which lands a slice at a time" if phase is None else f"has no {word} {phase}"
    return PlanFault(
        code="PLAN_PHASE_UNKNOWN",
        message=f"{plan.id} {problem}. Its {word}s are {numbers}.",
        remediation=f"Name one with --{word} N. To read them: git repo plan show {plan.id}",
    )


def load_or_fault(project: Project, plan_id: str) -> Plan | PlanFault:
    """Returns the plan's current revision, or the fault that it is unreadable or not here."""
    # The id may come from a fetched record, where it could spell any revision.
    try:
        if plan_id.replace("-", "").isalnum():
            return revisions.load(project, plan_id)
    except revisions.PlanUnreadable as error:
        if project.repo.find(revisions.PREFIX + plan_id):
            return PlanFault(code=error.code, message=error.message, remediation=error.remediation)
    message = f"The plan {plan_id} is not in this repository."
    return PlanFault(code="PLAN_UNKNOWN", message=message, remediation="git repo sync", missing=True)


def files_of(project: Project, commits: Sequence[Commit]) -> set[str]:
    """Returns the files that the commits change, even if a later one changes them back.

    A merge counts for its own edits.
    """
    repo = project.repo
    taken_in = find_subtrees(repo, commits)
    commits = [commit for commit in commits if commit.id not in taken_in.imported]
    files = {change.path for change in diffs.in_commits(repo, [commit.id for commit in commits])} if commits else set()
    for commit in commits:
        if commit.id in taken_in.merges:
            files.update(change.path for change in diffs.between(repo, commit.parents[0], commit.id))
        elif len(commit.parents) == 2:
            plain = cherry_pick.merge_commits(repo, *commit.parents).tree
            files.update(change.path for change in diffs.between(repo, plain, commit.id))
        elif commit.is_merge:
            sides = ({change.path for change in diffs.between(repo, parent, commit.id)} for parent in commit.parents)
            files.update(set.intersection(*sides))
    return files
