"""`git repo pr` follows a branch's pull or merge request."""

from __future__ import annotations

import textwrap

import click

from gitext.cli.commands.ci import tabulate_jobs, timeout_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.forge.ci import pull_request_status
from gitext.forge.ci.pull_request_status import Standing
from gitext.forge.ci.wait import summary
from gitext.forge.model import Activity
from gitext.text import some

_ACTIVITY_SHOWN = 20
branch_argument = click.argument("branch", required=False)
pr = click.Group("pr", help="Follow a branch's pull or merge request.")


@pr.command("status", cls=ReplyCommand)
@branch_argument
@click.pass_obj
def status(session: Session, branch: str | None) -> Reply:
    """Show the request's state, checks and reviews."""
    standing = pull_request_status.status(session.project, branch)
    return Reply(result=standing, table=tabulate_jobs(standing.ci), text=_describe_request(standing, standing.activity))


@pr.command("wait", cls=ReplyCommand)
@branch_argument
@click.option("--merged", is_flag=True, help="Wait on through reviews and green checks, until it is merged.")
@timeout_option
@click.pass_obj
def wait(session: Session, branch: str | None, merged: bool, timeout: float | None) -> Reply:
    """Wait for news: a review, a comment, the end of the checks, or the merge."""
    standing = pull_request_status.wait(session.project, branch, until_merged=merged, timeout=timeout)
    return Reply(result=standing, text=_describe_request(standing, standing.news))


def _describe_request(standing: Standing, activity: tuple[Activity, ...]) -> str:
    pull = standing.pull_request
    state = "a draft" if pull.draft and pull.state == "open" else pull.state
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
