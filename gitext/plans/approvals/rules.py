"""The rules that hold work to its plan."""

from __future__ import annotations

from collections.abc import Collection
from typing import Final, Literal

from gitext.errors import ErrorCode
from gitext.text import counted, some
from gitext.value import Value

ApprovalState = Literal["approved", "missing", "void", "needs-review", "unknown"]
"""An approval is void if the plan was edited since, and unknown while the config is broken."""
APPROVED: Final = "approved"
MISSING: Final = "missing"
VOID: Final = "void"
NEEDS_REVIEW: Final = "needs-review"

_TO_UNBLOCK = "Land that first, or git pull. If its commits were rewritten since they landed: git repo plan done ID"


class PlanFault(Value):
    """A reason why work may not land. With `missing`, evidence is lacking that may only not have been shared yet."""

    code: ErrorCode
    message: str
    remediation: str
    missing: bool = False


class Wait(Value):
    """A dependency that has not landed, as far as this clone can see."""

    message: str
    remediation: str = _TO_UNBLOCK
    sibling: str | None = None
    """The other repository that it is in, whose clone here may only be behind."""
    is_unreachable: bool = False
    """Whether that repository cannot be read here."""


class PlanFacts(Value):
    """What the rules need to know of a plan and of the work that is tied to it."""

    plan: str
    approval: ApprovalState
    approvers: int
    needed: int
    uncounted: tuple[str, ...] = ()
    archived: bool = False
    open_boxes: tuple[str, ...] = ()
    unmet: tuple[Wait, ...] = ()
    outside: tuple[str, ...] = ()
    """The changed files that the plan's paths do not cover."""


class Standing(Value):
    """Where a plan stands with its reviews and approvals."""

    state: ApprovalState
    approvers: tuple[str, ...] = ()
    """Those whose approval of this scope counts."""
    needed: int = 1
    reviews: int = 0
    delegated: tuple[str, ...] = ()
    """Those of the approvers for whom an agent approved, under `away`."""
    uncounted: tuple[str, ...] = ()
    """Why each other approval of this scope does not count."""

    @property
    def is_approved(self) -> bool:
        return self.state == APPROVED


def approval_state(*, approvers: int, needed: int, lacks_review: bool, was_approved: bool) -> ApprovalState:
    if lacks_review:
        return NEEDS_REVIEW
    if approvers >= needed:
        return APPROVED
    return VOID if was_approved and not approvers else MISSING


def judge(facts: PlanFacts) -> list[PlanFault]:
    """Returns every reason why the work on a plan may not land."""
    plan = facts.plan
    faults = [] if facts.approval == APPROVED else [_explain_missing_approval(facts)]
    if facts.archived:
        faults.append(
            PlanFault(code="PLAN_ARCHIVED", message=f"{plan} is archived.", remediation=f"git repo plan restore {plan}")
        )
    if facts.open_boxes:
        faults.append(
            PlanFault(
                code="PLAN_BOXES_OPEN",
                message=f"{plan} has {counted(len(facts.open_boxes), 'open box', 'open boxes')}: "
                f"{some(facts.open_boxes, 10)}.",
                remediation=f"Once that is done: git repo plan tick {plan} {' '.join(facts.open_boxes[:10])}",
            )
        )
    faults += [
        PlanFault(
            code="SIBLING_MISSING" if wait.is_unreachable else "PLAN_DEPENDENCY",
            message=wait.message,
            remediation=wait.remediation,
            missing=wait.sibling is not None,
        )
        for wait in facts.unmet
    ]
    if facts.outside:
        faults.append(
            PlanFault(
                code="PLAN_PATHS",
                message=f"A commit changes what is outside the paths of {plan}: {some(facts.outside)}.",
                remediation=f"Rewrite the commits without that, or widen the plan: git repo plan edit {plan}",
            )
        )
    return faults


def judge_unplanned(require: str, files: Collection[str]) -> list[PlanFault]:
    """Returns a fault if the config requires a plan for a change of these files."""
    if require == "off" or len(files) < (1 if require == "always" else 2):
        return []
    which = "every change" if require == "always" else "a change of two files or more"
    return [
        PlanFault(
            code="PLAN_REQUIRED",
            message=f"No plan is tied to the change of {some(sorted(files))}, and {which} needs one.",
            remediation="In its worktree: git repo worktree tie --plan ID",
        )
    ]


def _explain_missing_approval(facts: PlanFacts) -> PlanFault:
    plan = facts.plan
    approve = f"git repo plan approve {plan}"
    if facts.approval == NEEDS_REVIEW:
        message = f"{plan} has had no review, which comes before its approval."
        return PlanFault(
            code="PLAN_UNREVIEWED", message=message, remediation=f"git repo plan review {plan}", missing=True
        )
    if facts.approval == VOID:
        return PlanFault(
            code="PLAN_APPROVAL_VOID",
            message=" ".join([f"{plan} was edited after its approval.", *facts.uncounted]),
            remediation=f"Ask a person to run: git repo plan diff {plan} && {approve}",
        )
    lack = f"has {facts.approvers} of {facts.needed} approvals" if facts.needed > 1 else "is not approved"
    return PlanFault(
        code="PLAN_UNAPPROVED",
        message=" ".join([f"{plan} {lack}.", *facts.uncounted]),
        remediation=f"Ask a person to run: {approve} (from another clone, it arrives with: git repo sync)",
        missing=True,
    )
