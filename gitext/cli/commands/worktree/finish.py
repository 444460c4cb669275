"""`worktree finish` lands a branch and reports the outcome."""

from __future__ import annotations

import os

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.project import registry
from gitext.project.console import spell
from gitext.text import counted, shell_word
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.finish import finish_branch


@click.command("finish", cls=ReplyCommand)
@click.argument("name", required=False)
@click.option("--accept-config", is_flag=True, help="Waive the old config or lint baseline, on record.")
@click.option("--draft", is_flag=True, help="Under the pull-request workflow, open it as a draft.")
@dry_run_option
@click.pass_obj
def finish(session: Session, name: str | None, accept_config: bool, draft: bool, dry_run: bool) -> Reply:
    """Check a worktree's branch, land it on the default branch, and clean up."""
    project = session.project
    name = name and registry.resolve_name(project, name)
    finished = finish_branch(project, name, accept_config=accept_config, draft=draft, dry_run=dry_run)
    if dry_run:
        outline = f"Would check {counted(finished.commits, 'commit')} for {finished.default_branch}."
        return Reply(result=finished, text="\n".join([outline, *finished.notices]))
    lines = [_describe_outcome(finished), *finished.notices]
    if finished.kept_because and finished.name:
        lines.append(f"Its worktree stays: {finished.kept_because}.")
    if project.repo.root and not os.path.exists(project.repo.root):
        home = project.from_home().repo
        lines.append(f"This folder is gone now: cd {shell_word(home.root or home.git_dir)}")
    return Reply(result=finished, text="\n".join(lines))


def _describe_outcome(finished: Finished) -> str:
    if pull := finished.pull_request:
        next_step = spell("\nOnce it is merged, run finish again. To wait for that: git repo pr wait")
        return f"The pull request for {finished.branch} is {pull.state}: {pull.url}{next_step * (pull.state == 'open')}"
    if not finished.commits or not finished.commit:
        return f"{finished.branch} has nothing that {finished.default_branch} lacks."
    company = f", with {counted(finished.batch - 1, 'other branch', 'other branches')}" if finished.batch > 1 else ""
    names = ", ".join(dict.fromkeys(check.name for check in finished.checks))
    passed = f"\nPassed: {names}." if names else ""
    commits = counted(finished.commits, "commit")
    return (
        f"Landed {finished.branch} on {finished.default_branch} as {finished.commit[:10]} ({commits}{company}).{passed}"
    )
