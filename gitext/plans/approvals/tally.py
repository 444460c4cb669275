"""Works out from the records which approvals of a plan count."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property

from gitext.git import history
from gitext.plans import revisions
from gitext.plans.approvals import delegations
from gitext.plans.approvals.rules import Standing, approval_state
from gitext.plans.model import Summary
from gitext.project.actors import identity
from gitext.project.config.model import PlansConfig
from gitext.project.project import Project
from gitext.project.records import ranking, store
from gitext.project.records.kinds import ApprovalRecord, AwayRecord, PlanRecord, ReviewRecord
from gitext.project.records.signatures import SIGNERS_PATH, Signers


class ApprovalCounter:
    """Counts plans' approvals under the config's rules. `trusted` is the commit whose allowed signers count."""

    def __init__(self, project: Project, rules: PlansConfig, trusted: str | None) -> None:
        self._project = project
        self._rules = rules
        self._signers = Signers.at(project, trusted if rules.signed else None)

    def standing(self, plan: Summary, scopes: Collection[str] | None = None) -> Standing:
        """Works out where a plan stands. `scopes` are those that have records, if the caller knows them."""
        records = records_of(self._project, plan.id, scopes)
        reviews = sum(isinstance(record, ReviewRecord) for record in records)
        approvals = self.in_force(records)
        current = [record for record in approvals if record.subject == plan.scope]
        authors = authors_of(self._project, plan) if current and self._rules.non_author else set()
        objections = {record: self._find_objection(record, authors) for record in current}
        counted = [record for record in current if objections[record] is None]
        state = approval_state(
            approvers=len(counted),
            needed=self._rules.approvers,
            lacks_review=not (plan.is_fast or reviews),
            was_approved=bool(approvals) and not any(_is_decision_on(record, plan.scope) for record in records),
        )
        return Standing(
            state=state,
            approvers=tuple(record.actor for record in counted),
            needed=self._rules.approvers,
            reviews=reviews,
            delegated=tuple(record.actor for record in counted if record.away),
            uncounted=tuple(f"The approval of {record.actor} {why}." for record, why in objections.items() if why),
        )

    def in_force(self, records: Sequence[PlanRecord]) -> list[ApprovalRecord]:
        """Returns each person's approval of each scope, oldest first, unless they withdrew it."""
        decisions = (record for record in records if isinstance(record, ApprovalRecord))
        # A record that could be anyone's must not displace a signed one.
        credible = (
            record
            for rivals in ranking.by_question(decisions)
            for record in [rival for rival in rivals if self._is_trusted(rival)] or rivals
        )
        return [record for record in ranking.pick_standing(credible) if record.decision == "approve"]

    def _find_objection(self, record: ApprovalRecord, authors: set[str]) -> str | None:
        """Says why an approval does not count, or returns None if it does."""
        if not self._is_trusted(record):
            return f"is not signed by a key that {SIGNERS_PATH} lists for them"
        if identity(record.actor) in authors:
            return "does not count, as they wrote part of the plan"
        if not (record.via or record.away):
            return None
        if not self._rules.away:
            return "came from an agent, and away is off under [plans]"
        leave = delegations.find_covering(self._delegations, record)
        is_covered = leave is not None and self._is_trusted(leave)
        return None if is_covered else "came from an agent that no valid away covered"

    def _is_trusted(self, record: ApprovalRecord | AwayRecord) -> bool:
        return not self._rules.signed or self._signers.signer_of(record) is not None

    @cached_property
    def _delegations(self) -> list[AwayRecord]:
        return delegations.read_delegations(self._project)


def records_of(project: Project, plan_id: str, scopes: Collection[str] | None = None) -> list[PlanRecord]:
    """Returns the records of all a plan's revisions, oldest first. Tombstones are not signed, so they withdraw none."""
    if scopes is None:
        scopes = {revision.scope for revision in revisions.list_revisions(project, plan_id) if revision.scope}
    return [
        record for record in store.read_many(project, PlanRecord, scopes, withdrawn_too=True) if record.plan == plan_id
    ]


def authors_of(project: Project, plan: Summary) -> set[str]:
    """Returns everyone who wrote a revision that changed the scope."""
    writers = {entry.id: entry.committer for entry in history.log(project.repo, plan.revision)}
    commits = history.commits(project.repo, [plan.revision])
    scopes = {commit.id: _scope_at(project, plan.id, commit.id) for commit in commits}
    changing = (
        commit for commit in commits if all(scopes[commit.id] != scopes.get(parent) for parent in commit.parents)
    )
    return {identity(name) for name in (plan.author, *(writers[commit.id] for commit in changing))}


def _scope_at(project: Project, plan_id: str, revision: str) -> str:
    try:
        return revisions.load(project, plan_id, revision).scope
    except revisions.PlanUnreadable:
        return revision


def _is_decision_on(record: PlanRecord, scope: str) -> bool:
    return isinstance(record, ApprovalRecord) and record.subject == scope
