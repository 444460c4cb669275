"""`git repo pr` follows and merges a branch's pull or merge request."""

from __future__ import annotations

import textwrap

import click

from gitext.cli.commands.ci import tabulate_jobs, timeout_option
from gitext.cli.options import refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.forge.chosen_request import choose_request
from gitext.forge.ci import pull_request_status
from gitext.forge.ci.pull_request_status import RequestStatus, describe_state
from gitext.forge.ci.wait import summary
from gitext.forge.merging.base import METHODS
from gitext.forge.model import Activity
from gitext.project.console import spell
from gitext.text import shell_word, some
from gitext.workflow.merging.merge import merge_pull_request

_ACTIVITY_SHOWN = 20
branch_argument = click.argument("branch", required=False, callback=refuse_empty)
number_option = click.option(
    "--pr", "number", type=click.IntRange(min=1), metavar="N", help="The request with this number, such as a fork's."
)
pr = click.Group("pr", help="Follow or merge a branch's pull or merge request.")


@pr.command("status", cls=ReplyCommand)
@branch_argument
@number_option
@click.pass_obj
def status(session: Session, branch: str | None, number: int | None) -> Reply:
    """Show the request's state, checks and reviews."""
    standing = pull_request_status.status(session.project, choose_request(session.project, branch, number))
    return Reply(result=standing, table=tabulate_jobs(standing.ci), text=_describe_request(standing, standing.activity))


@pr.command("wait", cls=ReplyCommand)
@branch_argument
@number_option
@click.option("--merged", is_flag=True, help="Wait on through reviews and green checks, until it is merged.")
@timeout_option
@click.pass_obj
def wait(session: Session, branch: str | None, number: int | None, merged: bool, timeout: float | None) -> Reply:
    """Wait for news: a review, a comment, the end of the checks, or the merge."""
    chosen = choose_request(session.project, branch, number, verb="wait")
    standing = pull_request_status.wait(session.project, chosen, until_merged=merged, timeout=timeout)
    return Reply(result=standing, text=_describe_request(standing, standing.news))


@pr.command("merge", cls=ReplyCommand)
@branch_argument
@number_option
@click.option("--auto", is_flag=True, help="Do not wait: leave it to the forge's auto-merge, merge queue or train.")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    metavar="M",
    help=f"One of {', '.join(METHODS)}. By default the forge's choice.",
)
@timeout_option
@click.pass_obj
def merge(
    session: Session, branch: str | None, number: int | None, auto: bool, method: str | None, timeout: float | None
) -> Reply:
    """Merge exactly the head that was checked, once CI is green."""
    chosen = choose_request(session.project, branch, number, verb="merge")
    outcome = merge_pull_request(session.project, chosen, auto=auto, method=method, timeout=timeout)
    pull = outcome.pull_request
    state = f"Pull request {pull.number} is {describe_state(pull, outcome.auto_merge)}: {pull.url}"
    if outcome.auto_merge:
        return Reply(result=outcome, text=f"{state}\n{spell('To follow it: git repo pr wait')} {chosen.argument}")
    if chosen.review:
        removal = f"{spell('To clean up: git repo worktree remove')} {shell_word(chosen.review.name)}"
        return Reply(result=outcome, text=f"{state}\n{removal}")
    if chosen.tip is None:
        return Reply(result=outcome, text=state)
    return Reply(result=outcome, text=f"{state}\n{spell('To clean up, in its worktree: git repo worktree finish')}")


def _describe_request(standing: RequestStatus, activity: tuple[Activity, ...]) -> str:
    pull = standing.pull_request
    state = describe_state(pull, standing.auto_merge)
    lines = [f"Pull request {pull.number} is {state}: {_shorten(pull.title)}", pull.url, summary(standing.ci)]
    if standing.approved_by:
        lines.append(f"Approved by {some(standing.approved_by)}.")
    if standing.changes_requested_by:
        lines.append(f"Changes requested by {some(standing.changes_requested_by)}.")
    if len(activity) > _ACTIVITY_SHOWN:
        lines.append(f"  {len(activity) - _ACTIVITY_SHOWN} earlier entries are left out; --json has them all.")
    return "\n".join([*lines, *map(_describe_activity, activity[-_ACTIVITY_SHOWN:])])


def _describe_activity(item: Activity) -> str:
    place = f" on {item.path}" + (f":{item.line}" if item.line else "") if item.path else ""
    return f"  {item.author} ({item.kind}{place})" + (f": {_shorten(item.text)}" if item.text else "")


def _shorten(text: str) -> str:
    return textwrap.shorten(text, 300, placeholder=" ...")
