"""The `plan` commands share this way of naming a plan and of describing one."""

from __future__ import annotations

import click

from gitext.cli.session import Reply, Session
from gitext.plans import catalog
from gitext.plans.approvals.rules import Standing
from gitext.plans.model import Plan
from gitext.text import counted
from gitext.value import as_data

id_argument = click.argument("given", metavar="ID")


def is_about_roadmaps(session: Session) -> bool:
    """Tells whether the command was called under `roadmap` rather than `plan`."""
    return session.command[0] == "roadmap"


def describe_plan(stored: Plan) -> dict[str, object]:
    return dict(as_data(catalog.summarise(stored)))


def report_change(stored: Plan, verb: str) -> Reply:
    document = stored.document
    text = f"{verb} {document.kind.replace('-', ' ')} {document.front.serial}: {stored.id}"
    return Reply(result=describe_plan(stored), text=text)


def describe_standing(plan_id: str, standing: Standing) -> str:
    """Says in a sentence whether a plan is approved, and how many reviews it has."""
    names = ", ".join(
        f"{approver} (by an agent, while away)" if approver in standing.delegated else approver
        for approver in standing.approvers
    )
    if standing.state == "unknown":
        return f"The approvals of {plan_id} are unknown."
    states = {
        "approved": f"is approved by {names}",
        "void": "was edited after its approval",
        "needs-review": "needs a review before it can be approved",
        "missing": f"has {len(standing.approvers)} of {standing.needed} approvals: {names}"
        if names
        else "is not approved",
    }
    return " ".join(
        [f"{plan_id} {states[standing.state]}; {counted(standing.reviews, 'review')}.", *standing.uncounted]
    )
