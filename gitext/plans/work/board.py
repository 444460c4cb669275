"""Says which plans are ready to be worked on, best first, and what holds up each other one."""

from __future__ import annotations

import collections
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Final, Literal

from gitext.errors import Refusal
from gitext.git import worktrees
from gitext.plans.approvals.dependencies import Dependencies
from gitext.plans.approvals.rules import APPROVED, NEEDS_REVIEW, VOID
from gitext.plans.approvals.standing import standings
from gitext.plans.backlogs import Backlogs
from gitext.plans.catalog import Catalog
from gitext.plans.claims import ledger
from gitext.plans.claims.ledger import Ledger
from gitext.plans.model import PlanStatus, Summary
from gitext.plans.shared_files import SharedFiles
from gitext.plans.work import given_up, references
from gitext.plans.work.activity import Activity
from gitext.project import overlap
from gitext.project.project import Project
from gitext.project.siblings import SiblingMissing
from gitext.value import Value

BlockerCode = Literal["unapproved", "blocked", "missing", "dependency", "claimed", "started", "overlap"]
# What only a person can clear.
UNAPPROVED: Final = "unapproved"
BLOCKED: Final = "blocked"
MISSING: Final = "missing"
# What ends when other work does.
DEPENDENCY: Final = "dependency"
CLAIMED: Final = "claimed"
STARTED: Final = "started"
OVERLAP: Final = "overlap"

_REASONS_KEPT = 5


class Blocker(Value):
    """One reason why a plan is not ready."""

    code: BlockerCode
    message: str
    command: str | None = None
    """What clears it, if one command can."""


class BoardEntry(Value):
    id: str
    serial: int
    title: str
    status: PlanStatus
    priority: int
    unblocks: int
    """How many unfinished plans wait for it directly."""
    blockers: tuple[Blocker, ...]


def rank_entry(entry: BoardEntry) -> tuple[bool, int, int]:
    return entry.status != "in-progress", -entry.priority, -entry.unblocks


class Board:
    """The open plans, with their claims and whatever holds them up."""

    def __init__(self, project: Project, current: Ledger | None = None) -> None:
        self._project = project
        self.catalog = Catalog(project)
        self._dependencies = Dependencies(project, self.catalog)
        self.activity = Activity(project)
        current = current or ledger.read(project)
        plans = self.catalog.plans
        self.open = {
            plan_id: plan
            for plan_id, plan in plans.items()
            if plan.status != "done" and not plan.archived and not plan.is_roadmap
        }
        self.claims = {
            plan_id: claim for plan_id, claim in self.activity.holders(current).items() if plan_id in self.open
        }
        self._started = {
            plan_id: found for plan_id, found in self.activity.unclaimed(current).items() if plan_id in self.open
        }
        self._shared = SharedFiles(project.gate_config_or_defaults().plans.shared, project.cache)
        self._live = overlap.OverlapIndex(
            {plan_id: self._list_exclusive_paths(plans[plan_id]) for plan_id in (*self.claims, *self._started)}
        )

    def _list_paths(self, plan: Summary) -> tuple[str, ...]:
        """Returns a plan's own paths, else those of its parallel slice."""
        place = None if plan.paths else self.catalog.place_of(plan.id)
        return plan.paths or (place and place.slice.parallel) or ()

    def _list_exclusive_paths(self, plan: Summary) -> tuple[str, ...]:
        """Returns what a plan keeps to itself: its paths, less the shared files."""
        return self._shared.remove_from(self._list_paths(plan))

    def _find_live_overlap(self, plan: Summary) -> str | None:
        """Returns a plan under way that keeps some of the same files to itself."""
        # Taking out the shared files is slow, and can only remove an overlap.
        if not self._live.first_overlapping(self._list_paths(plan)):
            return None
        return self._live.first_overlapping(self._list_exclusive_paths(plan))

    def entries(self, plans: Sequence[Summary]) -> list[BoardEntry]:
        blockers = self.blockers(plans)
        return [
            BoardEntry(
                id=plan.id,
                serial=plan.serial,
                title=plan.title,
                status=plan.status,
                priority=plan.priority,
                unblocks=self._dependents.get(plan.id, 0),
                blockers=blockers[plan.id],
            )
            for plan in plans
        ]

    def find_held_plan(self, owner: str) -> str | None:
        """Returns the id of the plan that the owner has claimed, if any."""
        actor = self._project.actor
        return next((claim.plan for claim in self.claims.values() if claim.belongs_to(owner, actor)), None)

    def ranked(self) -> list[BoardEntry]:
        """Returns the open plans: begun work first, then by priority, by how many wait for each, and by age."""
        entries = self.entries(list(self.open.values()))
        return sorted(entries, key=rank_entry)

    def blockers(self, plans: Sequence[Summary]) -> dict[str, tuple[Blocker, ...]]:
        approvals = standings(self._project, plans, self._project.gate_config())
        found = {}
        for plan in plans:
            needed = _approval_blocker(plan, approvals[plan.id].state)
            found[plan.id] = (*needed, *self._order_blockers(plan), *self._work_blockers(plan))
        return found

    @cached_property
    def _dependents(self) -> dict[str, int]:
        return collections.Counter(needed for plan_id in self.open for needed in self.catalog.dependencies(plan_id))

    def _order_blockers(self, plan: Summary) -> list[Blocker]:
        found = []
        if plan.status in ("blocked", "draft"):
            command = f"git repo plan edit {plan.id}"
            if plan.status == "blocked" and given_up.is_given_up(self._project, plan.id):
                command = f"git repo work {plan.id} {given_up.ANY_WORKER}"
            found.append(Blocker(code=BLOCKED, message=f"Its status is {plan.status}.", command=command))
        has_order = plan.depends_on or self.catalog.place_of(plan.id)
        unmet = self._dependencies.unmet(plan.id)[:_REASONS_KEPT] if has_order else []
        found += [
            Blocker(code=MISSING, message=f"{wait.message} {wait.remediation}", command=None)
            if wait.is_unreachable
            else Blocker(code=DEPENDENCY, message=wait.message, command=None)
            for wait in unmet
        ]
        return found + self._start_blockers(plan) if plan.references or plan.base else found

    def _start_blockers(self, plan: Summary) -> list[Blocker]:
        """Says what the plan's worktree would lack. Many plans name the same few things, so each is asked for once."""
        worktree = self.activity.worktrees.get(plan.id)
        pins = references.list_present_pins(worktree.checkout.git_dir) if worktree else []
        wanted = sorted(set(plan.references).difference(pin.reference for pin in pins))
        target = None if worktree else self.catalog.find_target(plan.id)
        found = [*map(self._judge_reference, wanted), self._judge_target(target) if target else None]
        return [blocker for blocker in found if blocker]

    @cached_property
    def _judge_reference(self) -> Callable[[str], Blocker | None]:
        return cache(partial(_judge_reference, self._dependencies.backlogs))

    @cached_property
    def _judge_target(self) -> Callable[[str], Blocker | None]:
        return cache(partial(_judge_target, self._project))

    @cached_property
    def _checked_out(self) -> dict[str | None, str]:
        return {checkout.branch: checkout.path for checkout in worktrees.checkouts(self._project.repo)}

    def _work_blockers(self, plan: Summary) -> list[Blocker]:
        if claim := self.claims.get(plan.id):
            return [Blocker(code=CLAIMED, message=f"{claim.owner} has claimed it.", command=None)]
        if worktree := self._started.get(plan.id):
            return [Blocker(code=STARTED, message=f"The worktree {worktree.name} is on it.", command=None)]
        if plan.branch and plan.id not in self.activity.worktrees and (path := self._checked_out.get(plan.branch)):
            return [Blocker(code=STARTED, message=f"Its branch {plan.branch} is checked out in {path}.", command=None)]
        if other := self._find_live_overlap(plan):
            return [
                Blocker(code=OVERLAP, message=f"Its paths overlap those of {other}, which is under way.", command=None)
            ]
        return []


def _judge_reference(backlogs: Backlogs, reference: str) -> Blocker | None:
    try:
        references.resolve(backlogs, reference)
    except SiblingMissing as missing:
        return Blocker(code=MISSING, message=f"It reads {reference}, but {missing.cause}. {missing.remediation}")
    except Refusal as refusal:
        return Blocker(code=MISSING, message=refusal.message, command=refusal.remediation)
    return None


def _judge_target(project: Project, target: str) -> Blocker | None:
    if project.onto(target).default_or_upstream_tip():
        return None
    return Blocker(code=MISSING, message=f"Its base {target} is no branch here.", command="git fetch")


def _approval_blocker(plan: Summary, state: str) -> list[Blocker]:
    if state == APPROVED:
        return []
    if state == NEEDS_REVIEW:
        return [Blocker(code=UNAPPROVED, message="It needs a review.", command=f"git repo plan review {plan.id}")]
    message = "An edit voided its approval." if state == VOID else "It needs approval."
    return [Blocker(code=UNAPPROVED, message=message, command=f"git repo plan approve {plan.id}")]
