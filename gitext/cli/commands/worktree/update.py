"""`worktree update` brings worktrees up to date, and leaves only the real conflicts in them."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, describe_ending
from gitext.errors import GitextError
from gitext.git import worktrees
from gitext.project import registry
from gitext.text import counted, some
from gitext.workflow.updating.every_worktree import Skipped, update_all
from gitext.workflow.updating.update import Updated, UpdateOptions, update_checkout


@click.command("update", cls=ReplyCommand)
@click.argument("name", required=False)
@click.option("--all", "wants_all", is_flag=True, help="Update every worktree that has no uncommitted work.")
@click.option("--abort", is_flag=True, help="Go back to where the branch was before a conflict stopped the update.")
@click.option("--unstack", is_flag=True, help="Go onto the target, and leave out the commits of other branches.")
@dry_run_option
@click.pass_obj
def update(session: Session, name: str | None, wants_all: bool, abort: bool, unstack: bool, dry_run: bool) -> Reply:
    """Bring a worktree up to date. After mending a conflict, run it again."""
    if wants_all and (name is not None or abort or unstack):
        raise session.usage_error("--all takes no name, --abort or --unstack.")
    if abort and unstack:
        raise session.usage_error("Give --abort or --unstack, not both.")
    if wants_all:
        return _update_all(session, dry_run)
    project = session.project
    if name is None:
        checkout = worktrees.current(project.repo)
    else:
        checkout = registry.require(project, registry.resolve_name(project, name)).checkout
    if checkout is None:
        raise session.usage_error("Say which worktree to update, or give --all.")
    updated = update_checkout(project, checkout, UpdateOptions(abort=abort, unstack=unstack, dry_run=dry_run))
    return Reply(result=updated, text=_describe(updated, dry_run))


def _update_all(session: Session, dry_run: bool) -> Reply:
    """Shows each outcome as it comes, and fails at the end if any was a refusal."""
    outcomes: list[dict[str, object]] = []
    refused: dict[str, GitextError] = {}
    for name, ending in update_all(session.project, dry_run=dry_run):
        outcomes.append(describe_ending(name, ending))
        if isinstance(ending, GitextError):
            refused[name] = ending
            if not session.wants_json:
                session.show_error(ending)
        elif not session.wants_json:
            session.show(Reply(result=ending, text=_describe(ending, dry_run)))
    if refused:
        raise max(refused.values(), key=lambda error: error.exit_status).replace(
            code="NOT_ALL_UPDATED",
            message=f"{len(refused)} of {counted(len(outcomes), 'worktree')} did not update: {some(list(refused))}.",
            details=[],
            fields={"outcomes": outcomes},
        )
    return Reply(result={"outcomes": outcomes}, text="" if outcomes else "There is no worktree to update.")


def _describe(ending: Updated | Skipped, dry_run: bool) -> str:
    if isinstance(ending, Skipped):
        return f"Skipped {ending.branch}: {ending.reason}."
    if ending.state == "aborted":
        return f"{ending.branch} {'would be' if dry_run else 'is'} as it was before the update."
    if ending.state == "current":
        return "\n".join([f"{ending.branch} is up to date with {ending.onto}.", *ending.notices])
    verb, commits = "Would update" if dry_run else "Updated", counted(ending.commits, "commit")
    resolved = [f"{'Would resolve' if dry_run else 'Resolved'} {file.path} ({file.rule})." for file in ending.resolved]
    return "\n".join([f"{verb} {ending.branch}: {commits} on top of {ending.onto}.", *resolved, *ending.notices])
