"""Records reviews and approvals, and shows what has changed since one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from gitext.errors import Refusal, UsageError
from gitext.plans import revisions, text_edits
from gitext.plans.approvals import delegations
from gitext.plans.approvals.rules import NEEDS_REVIEW, Standing
from gitext.plans.approvals.tally import ApprovalCounter, authors_of, records_of
from gitext.plans.catalog import summarise
from gitext.plans.model import Plan
from gitext.project import override
from gitext.project.actors import identity, same_actor
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import ApprovalRecord, AwayRecord, ReviewRecord
from gitext.project.records.signatures import KEY_SETTING, SIGNERS_PATH, Signers, sign, sign_if_possible
from gitext.value import Value

MAX_NOTE_LENGTH = 8000

Baseline = Literal["approval", "revision", "creation"]


class ScopeDifference(Value):
    plan: str
    old: str
    new: str
    since: Baseline
    """What `old` is: an approval, a given revision, or the first one."""
    diff: str


def standing_of(project: Project, plan: Plan) -> Standing:
    return _make_counter(project).standing(summarise(plan))


def review(project: Project, plan: Plan, note: str | None) -> ReviewRecord:
    record = ReviewRecord.new(project, plan.scope, **_record_fields(plan, note))
    record = sign_if_possible(project, store.rank_last(project, record))
    store.append(project, [record])
    return record


def approve(project: Project, plans: Sequence[Plan], note: str | None, read: str | None = None) -> None:
    """Approves all the plans, or none if one approval would not count. `read` is the revision that was read."""
    leave = _require_delegation(project, allowed=project.gate_config().plans.away)
    for plan in plans:
        _require_approvable(project, plan, read)
    for plan in plans:
        _record_decision(project, plan, note, decision="approve", away=leave.id if leave else None)


def _require_approvable(project: Project, plan: Plan, read: str | None) -> None:
    if read and revisions.load_by_prefix(project, plan.id, read).scope != plan.scope:
        raise Refusal(
            "REVISION_CONFLICT",
            f"{plan.id} has been edited since {read}, so it was not approved.",
            remediation=f"git repo plan diff {plan.id} {read}",
            retryable=True,
        )
    if standing_of(project, plan).state == NEEDS_REVIEW:
        raise Refusal(
            "PLAN_UNREVIEWED",
            f"{plan.id} was not approved: in the full form it needs a review first.",
            remediation=f'git repo plan review {plan.id} --note "what the review found"',
        )
    if project.gate_config().plans.non_author and identity(project.actor) in authors_of(project, summarise(plan)):
        raise Refusal(
            "APPROVER_IS_AUTHOR",
            f"{project.actor} wrote part of {plan.id}, and [plans] non_author wants someone else's approval.",
            remediation=f"git repo sync, then ask someone else to run: git repo plan approve {plan.id}",
        )


def withdraw(project: Project, plans: Sequence[Plan], note: str | None) -> None:
    """Takes back the actor's approvals of every revision, so that reverting an edit revives none."""
    approved = [
        plan.replace(scope=record.subject, revision=record.revision)
        for plan in plans
        for record in _require_own_approvals(project, plan)
    ]
    for revision in approved:
        _record_decision(project, revision, note, decision="withdraw")


def _require_own_approvals(project: Project, plan: Plan) -> Sequence[ApprovalRecord]:
    approvals = _make_counter(project).in_force(records_of(project, plan.id))
    own = [record for record in approvals if same_actor(record.actor, project.actor)]
    if not own:
        raise Refusal(
            "NOTHING_TO_WITHDRAW",
            f"{project.actor} has no approval of {plan.id}, and nobody can withdraw another's.",
            remediation=f"git repo plan approvals {plan.id}",
        )
    return own


def diff_scopes(project: Project, plan_id: str, old: str | None, new: str | None) -> ScopeDifference:
    """Compares the scopes of two revisions: by default, the last approved one and the current one."""
    after = revisions.load_by_prefix(project, plan_id, new)
    since: Baseline
    before, since = (
        (revisions.load_by_prefix(project, plan_id, old), "revision") if old else _find_baseline(project, plan_id)
    )
    texts = [text_edits.scope(plan.document).decode() for plan in (before, after)]
    diff = revisions.diff_texts(texts[0], texts[1], before.revision[:12], after.revision[:12])
    return ScopeDifference(plan=plan_id, old=before.revision, new=after.revision, since=since, diff=diff)


def _find_baseline(project: Project, plan_id: str) -> tuple[Plan, Baseline]:
    """Returns the revision of the last approval, the actor's own before anyone else's; or the first revision."""
    approvals = _make_counter(project).in_force(records_of(project, plan_id))
    own = [record for record in approvals if same_actor(record.actor, project.actor)]
    for record in reversed(own or approvals):
        if approved := revisions.load_by_scope(project, plan_id, record.subject):
            return approved, "approval"
    return revisions.load(project, plan_id, revisions.list_revisions(project, plan_id)[-1].revision), "creation"


def _record_decision(project: Project, plan: Plan, note: str | None, **fields: object) -> ApprovalRecord:
    record = ApprovalRecord.new(project, plan.scope, **_record_fields(plan, note), **fields)
    record = sign(project, store.rank_last(project, record))
    needs_signature = project.gate_config().plans.signed
    if needs_signature and not Signers.at(project, project.default_or_upstream_tip()).signer_of(record):
        raise Refusal(
            "APPROVAL_UNSIGNED",
            f"Nothing was recorded: [plans] signed wants a key that {SIGNERS_PATH} lists for {project.actor}.",
            remediation=f"git config {KEY_SETTING} PATH",
        )
    return store.append_unless_repeated(project, record)


def _require_delegation(project: Project, *, allowed: bool) -> AwayRecord | None:
    """Returns the delegation under which an agent approves, and refuses one without. A person needs none."""
    if project.agent is None:
        return None
    leave = delegations.current(project) if allowed else None
    if leave is None:
        override.refuse_agent(project, "approve a plan")
    return leave


def _record_fields(plan: Plan, note: str | None) -> dict[str, object]:
    if note and len(note) > MAX_NOTE_LENGTH:
        raise UsageError("USAGE", f"A note may have {MAX_NOTE_LENGTH} characters.", remediation="Use a shorter one.")
    return {"plan": plan.id, "revision": plan.revision, "note": note or None}


def _make_counter(project: Project) -> ApprovalCounter:
    return ApprovalCounter(project, project.gate_config().plans, project.default_or_upstream_tip())
