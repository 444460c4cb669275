"""`context`, `handoff` and `pickup` brief whoever works on a plan, or reviews a branch."""

from __future__ import annotations

import os
import sys

import click

from gitext.cli.commands.claim import local_option, owner_option, plan_argument, report_dry_run
from gitext.cli.options import dry_run_option, refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.plans.claims import leases
from gitext.plans.work import activity, context, handoffs, notes
from gitext.plans.work.board import Board
from gitext.project.console import spell
from gitext.workflow import branch_review

# A brief must hold the whole of its handoff.
_BRIEF_LIMIT = 60_000
# Enough to see that a message is too long, at four bytes to a character.
_MAX_MESSAGE_BYTES = 8 * notes.MAX_TEXT


@click.command("context", cls=ReplyCommand)
@plan_argument
@owner_option
@click.option(
    "--limit",
    metavar="BYTES",
    type=click.IntRange(min=context.MIN_LIMIT),
    default=context.DEFAULT_LIMIT,
    show_default=True,
    help="The most to print.",
)
@click.pass_obj
def show_context(session: Session, given: str | None, owner: str | None, limit: int) -> Reply:
    """Tell an agent its plan, what it may write, what blocks it, its lessons and its next command."""
    return _report_context(context.context(session.project, given, owner=owner, limit=limit))


@click.command("handoff", cls=ReplyCommand)
@click.argument("given", metavar="[ID | NAME | BRANCH]", required=False, callback=refuse_empty)
@click.option("-m", "--message", help="Where the work stands and what is next; - reads standard input.")
@click.option("--review", is_flag=True, help="Write a review brief, even for a plan's worktree.")
@click.pass_obj
def handoff(session: Session, given: str | None, message: str | None, review: bool) -> Reply:
    """Write a brief for whoever goes on with a plan, or for the reviewer of any branch."""
    project = session.project
    text = os.fsdecode(sys.stdin.buffer.read(_MAX_MESSAGE_BYTES)) if message == "-" else message
    if review or branch_review.means_branch(project, given):
        return _report_review(branch_review.write_brief(project, given, text and notes.validate_text(text)))
    if text is None:
        raise session.usage_error("Handing off a plan takes a message: -m TEXT. For a review brief, add --review.")
    written = handoffs.hand_off(project, activity.resolve_plan(project, given), text)
    steps = [handoffs.push_command(project, written), "git repo sync" if project.remote else None]
    share = spell(" && ".join(filter(None, steps)))
    pick_up = f"git repo pickup {written.plan} --owner NAME"
    brief = spell(context.to_markdown(context.context(project, written.plan, limit=_BRIEF_LIMIT).replace(next=pick_up)))
    lines = [brief]
    if share:
        lines.append(f"For a pickup in another clone, first run: {share}")
    result = {"id": written.plan, "handoff": written, "brief": brief, "share": share or None}
    return Reply(result=result, text="\n".join(lines))


@click.command("pickup", cls=ReplyCommand)
@plan_argument
@owner_option
@local_option
@dry_run_option
@click.pass_obj
def pickup(session: Session, given: str | None, owner: str | None, local: bool, dry_run: bool) -> Reply:
    """Take over a handed-off plan with its claim, and print its brief. By default, the oldest."""
    project = session.project
    owner = leases.owner_name(project, owner)
    if dry_run:
        return report_dry_run("pick up", handoffs.choose_handoff(project, Board(project), given, owner).plan)
    taken = handoffs.pick_up(project, given, owner, local=local)
    return _report_context(context.context(project, taken.plan, owner=owner, limit=_BRIEF_LIMIT))


def _report_review(written: branch_review.ReviewBrief) -> Reply:
    share = f"\n\nFor a reviewer in another clone, first run: {written.share}" if written.share else ""
    return Reply(result=written.replace(brief=spell(written.brief)), text=spell(written.brief) + share)


def _report_context(found: context.PlanContext) -> Reply:
    return Reply(result=found.replace(next=spell(found.next)), text=spell(context.to_markdown(found)))
