"""`next` ranks the plans that are ready, and `git repo claim` says who works on each."""

from __future__ import annotations

import time

import click

from gitext.cli.options import all_repos_option, dry_run_option, refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.plans.claims import leases, ledger
from gitext.plans.claims.ledger import Claim
from gitext.plans.work import activity, next_plan
from gitext.plans.work.board import Board, BoardEntry
from gitext.plans.work.context import context
from gitext.plans.work.joint_board import JointBoard
from gitext.project.console import spell
from gitext.project.project import Project
from gitext.project.siblings import Member

_ROWS_SHOWN = 30
owner_option = click.option(
    "--owner", metavar="NAME", callback=refuse_empty, help="The worker.  [default for a person: their email]"
)
local_option = click.option("--local", is_flag=True, help="Do not ask the remote. Another clone may take it too.")
plan_argument = click.argument("given", metavar="[ID]", required=False, callback=refuse_empty)

claim = click.Group("claim", help="Say who works on a plan. In a plan's worktree, ID can be left out.")


@click.command("next", cls=ReplyCommand)
@click.option("--claim", "wants_claim", is_flag=True, help="Take the best one.")
@owner_option
@local_option
@click.option("--all", "everything", is_flag=True, help=f"Show more than the first {_ROWS_SHOWN}.")
@all_repos_option
@dry_run_option
@click.pass_obj
def next_plans(
    session: Session,
    wants_claim: bool,
    owner: str | None,
    local: bool,
    everything: bool,
    all_repos: bool,
    dry_run: bool,
) -> Reply:
    """Rank the plans that are ready, and say why each other one is not."""
    project = session.project
    members = session.list_members(all_repos=all_repos)
    if wants_claim and len(members) > 1:
        return _claim_anywhere(members, leases.owner_name(project, owner), local=local, dry_run=dry_run)
    if wants_claim:
        owner = leases.owner_name(project, owner)
        if dry_run:
            return report_dry_run("claim", next_plan.choose_plan(project, Board(project), owner))
        return _report_claim(project, next_plan.claim_next(project, owner, local=local))
    ranked = (
        [joint.seen_from_home() for joint in JointBoard(members).ranked()] if all_repos else Board(project).ranked()
    )
    ready = [plan for plan in ranked if not plan.blockers]
    waiting = [plan for plan in ranked if plan.blockers]
    shown = [*ready, *waiting][: None if everything else _ROWS_SHOWN]
    rows = [
        (_spell_serial(plan), plan.id, plan.title, " ".join(why.message for why in plan.blockers) or "ready")
        for plan in shown
    ]
    listing = "git repo next --all --all-repos" if all_repos else "git repo next --all"
    more = f"{len(ranked) - len(shown)} more: {listing}" if len(shown) < len(ranked) else ""
    return Reply(
        result={"id": ready[0].id if ready else None, "ready": ready, "waiting": waiting},
        table=Table(headings=("#", "ID", "TITLE", "STATE"), rows=rows),
        text=spell(more) if ranked else "No plan is left to do.",
    )


def _spell_serial(plan: BoardEntry) -> str:
    name, colon, _ = plan.id.rpartition(":")
    return f"{name}{colon}{plan.serial}"


def _claim_anywhere(members: list[Member], owner: str, *, local: bool, dry_run: bool) -> Reply:
    if dry_run:
        member, plan_id = next_plan.list_choices(JointBoard(members), owner)[0]
        return report_dry_run("claim", member.qualify(plan_id))
    member, taken = next_plan.claim_next_among(members, owner, local=local)
    return _report_claim(member.project, taken, member.name)


@claim.command("take", cls=ReplyCommand)
@plan_argument
@owner_option
@local_option
@dry_run_option
@click.pass_obj
def take(session: Session, given: str | None, owner: str | None, local: bool, dry_run: bool) -> Reply:
    """Claim one plan."""
    project = session.project
    plan_id, owner = activity.resolve_plan(project, given), leases.owner_name(project, owner)
    if dry_run:
        next_plan.require_claimable(project, Board(project), plan_id, owner)
        return report_dry_run("claim", plan_id)
    return _report_claim(project, next_plan.claim_plan(project, plan_id, owner, local=local))


@claim.command("renew", cls=ReplyCommand)
@plan_argument
@owner_option
@dry_run_option
@click.pass_obj
def renew(session: Session, given: str | None, owner: str | None, dry_run: bool) -> Reply:
    """Start your claim's lease afresh."""
    plan_id = activity.resolve_plan(session.project, given)
    if dry_run:
        leases.own_claim(session.project, ledger.read(session.project), plan_id, owner)
        return report_dry_run("renew the claim on", plan_id)
    renewed = leases.prolong(session.project, plan_id, owner)
    return Reply(result={"id": plan_id, "claim": renewed}, text=f"{plan_id} is yours until {_format_expiry(renewed)}.")


@claim.command("release", cls=ReplyCommand)
@plan_argument
@owner_option
@click.option("--force", is_flag=True, help="End someone else's claim.")
@dry_run_option
@click.pass_obj
def release(session: Session, given: str | None, owner: str | None, force: bool, dry_run: bool) -> Reply:
    """Free a plan. Its worktree stays."""
    plan_id = activity.resolve_plan(session.project, given)
    if dry_run:
        if not force:
            leases.own_claim(session.project, ledger.read(session.project), plan_id, owner)
        return report_dry_run("release", plan_id)
    ended = leases.release(session.project, plan_id, owner, force=force)
    return Reply(
        result={"id": plan_id, "claim": ended}, text=f"Released {plan_id}." if ended else f"{plan_id} is free."
    )


@claim.command("list", cls=ReplyCommand)
@click.pass_obj
def list_claims(session: Session) -> Reply:
    """List the live claims, as of the last sync."""
    claims = list(Board(session.project).claims.values())
    rows = [
        (held.plan, held.owner, held.actor, _format_expiry(held), "remote" if held.refereed else "local")
        for held in claims
    ]
    table = Table(headings=("PLAN", "OWNER", "FOR", "UNTIL", "REFEREE"), rows=rows)
    return Reply(result={"claims": claims}, table=table, text="" if claims else "No plan is claimed.")


def report_dry_run(verb: str, plan_id: str) -> Reply:
    return Reply(result={"id": plan_id, "dry_run": True}, text=f"Would {verb} {plan_id}.")


def _report_claim(project: Project, taken: Claim, sibling: str | None = None) -> Reply:
    member = Member(name=sibling, project=project)
    found = context(project, taken.plan, owner=taken.owner)
    label, step = member.qualify(taken.plan), spell(member.aim(found.next))
    for_programs = {"next_argv": found.next_argv, "next_cwd": found.next_cwd}
    return Reply(
        result={"id": label, "claim": taken, "next": step, **for_programs},
        text=f"{taken.owner} holds {label} until {_format_expiry(taken)}.\nNext: {step}",
    )


def _format_expiry(held: Claim) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(held.expires))
