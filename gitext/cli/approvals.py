"""The `plan` commands about reviews and approvals, and `away`."""

from __future__ import annotations

from gitext.cli.command import Reply, Session, Table, argument, at_least, command, option
from gitext.errors import UsageError
from gitext.plans import catalog, revisions
from gitext.plans.approvals import away as delegation
from gitext.plans.approvals import completion, decisions
from gitext.plans.approvals.standing import Standing
from gitext.plans.model import Plan
from gitext.project.console import spell
from gitext.text import counted

id_argument = argument("given", metavar="ID")
note_option = option("--note", "-m", metavar="TEXT", help="A remark, which is shared with the record.")


@command("review")
@id_argument
@note_option
def review(session: Session, given: str, note: str | None) -> Reply:
    """Record that you reviewed it. An agent may."""
    plan = _plan(session, given)
    decisions.review(session.project, plan, note)
    return _stands(session, plan)


@command("approve")
@id_argument
@note_option
@option("--if-revision", metavar="REVISION", help="Refuse if its scope has changed since this revision.")
@option("--withdraw", is_flag=True, help="Take your approval back.")
def approve(session: Session, given: str, note: str | None, if_revision: str | None, withdraw: bool) -> Reply:
    """Approve its scope as it is now. An agent may only while you are away."""
    session.refuse_empty({"--if-revision": if_revision})
    plan = _plan(session, given)
    if withdraw:
        decisions.withdraw(session.project, plan, note)
    else:
        decisions.approve(session.project, plan, note, if_revision)
    return _stands(session, plan)


@command("approvals")
@id_argument
def approvals(session: Session, given: str) -> Reply:
    """List its reviews and approvals, oldest first."""
    from gitext.plans.approvals import away, decisions, tally

    project, plan = session.project, _plan(session, given)
    records = tally.records_of(project, plan.id)
    until = {record.id: f", away until {away.shown(record.until)}" for record in away.recorded(project)}
    rows = [
        (
            away.shown(record.time),
            getattr(record, "decision", record.kind),
            record.actor + (f" via {record.via}" if record.via else "") + until.get(getattr(record, "away", ""), ""),
            record.revision[:12] + ("" if record.subject == plan.scope else " (edited since)"),
            record.note or "",
        )
        for record in records
    ]
    standing = decisions.standing_of(project, plan)
    return Reply(
        result={"id": plan.id, "approval": standing, "records": records},
        table=Table(headings=("TIME", "WHAT", "BY", "REVISION", "NOTE"), rows=rows),
        text=sentence(plan.id, standing),
    )


@command("diff")
@id_argument
@argument("old", required=False)
@argument("new", required=False)
def diff(session: Session, given: str, old: str | None, new: str | None) -> Reply:
    """Show how its scope has changed since its last approval, or between the revisions OLD and NEW."""
    if old and new is None and ".." in old:
        old, _, new = old.partition("..")
    found = decisions.difference(session.project, _plan(session, given).id, old or None, new or None)
    since = found.old[:12] if found.since == "revision" else f"its {found.since}"
    return Reply(result=found, text=found.diff or f"The scope of {found.plan} has not changed since {since}.")


@command("done")
@id_argument
@option("--phase", "--slice", type=at_least(1), metavar="N", help="Only this phase or slice.")
def done(session: Session, given: str, phase: int | None) -> Reply:
    """Mark it done when its work reached the default branch in phases, or without finish."""
    plan = completion.declare_done(session.project, _plan(session, given), phase)
    status = plan.document.front.status
    return Reply(result={"id": plan.id, "status": status}, text=f"{plan.id} is {status}.")


@command("away")
@argument("duration", required=False)
@option("--reason", metavar="TEXT", help="Why, for those who read the record.")
@option("--end", is_flag=True, help="End it now. The approvals that were given stay.")
def away(session: Session, duration: str | None, reason: str | None, end: bool) -> Reply:
    """Let your agents approve plans for you for a DURATION such as 8h. Without one, say whether they may."""
    project = session.project
    if end and duration:
        raise UsageError("USAGE", "--end takes no duration.", remediation="git repo away --end")
    if end:
        delegation.end(project)
    record = delegation.current(project) if duration is None else delegation.begin(project, duration, reason)
    if record is None:
        return Reply(result={"away": False, "until": None}, text=f"No agent may approve for {project.actor}.")
    if not project.gate_config().plans.away:
        project.listener.warn("away is off under [plans], so no agent's approval will count here.")
    text = f"Agents may approve for {record.actor} until {delegation.shown(record.until)}."
    return Reply(
        result={"away": True, "until": record.until, "id": record.id},
        text=text + spell(" To end that: git repo away --end"),
    )


PLAN_COMMANDS = (review, approve, approvals, diff, done)


def sentence(plan_id: str, standing: Standing) -> str:
    names = ", ".join(
        f"{it} (by an agent, while away)" if it in standing.delegated else it for it in standing.approvers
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


def _plan(session: Session, given: str) -> Plan:
    return revisions.load(session.project, catalog.resolve(session.project, given))


def _stands(session: Session, plan: Plan) -> Reply:
    standing = decisions.standing_of(session.project, plan)
    result = {"id": plan.id, "revision": plan.revision, "scope": plan.scope, "approval": standing}
    return Reply(result=result | {"reviews": standing.reviews}, text=sentence(plan.id, standing))
