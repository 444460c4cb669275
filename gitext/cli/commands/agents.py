"""`git repo agents` writes the files that connect coding agents to gitext."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.git import worktrees
from gitext.project.console import spell
from gitext.project.project import Project
from gitext.setup.agent_files.sync import Synced, describe_changes, require_current, sync_agent_files

agents = click.Group("agents", help="Connect coding agents to gitext.")


@agents.command("sync", cls=ReplyCommand)
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if a file is out of date.")
@dry_run_option
@click.pass_obj
def sync(session: Session, check: bool, dry_run: bool) -> Reply:
    """Write each agent host's hooks, the region in AGENTS.md and the skills."""
    project = session.project
    synced = require_current(project) if check else sync_agent_files(project, dry_run=dry_run)
    hosts = ", ".join(synced.hosts) or "no host"
    lines = describe_changes(synced.changes)
    lines += [f"{line} (in the main checkout; not to commit)" for line in describe_changes(synced.local_changes)]
    if dry_run and lines:
        lines.append(f"That would set up {hosts}. Nothing was changed.")
    else:
        lines.append(f"The agent files are current for {hosts}.")
        lines += _list_next_steps(project, synced)
    result = {
        "hosts": synced.hosts,
        "changes": synced.changes,
        "local_changes": synced.local_changes,
        "dry_run": dry_run,
    }
    return Reply(result=result, text="\n".join(lines))


def _list_next_steps(project: Project, synced: Synced) -> list[str]:
    steps = []
    if synced.changes:
        is_main_checkout = project.repo.root == worktrees.main_root(project.repo)
        committed = project.config_at(project.default_ref) if is_main_checkout and project.default_tip() else None
        how = " from a worktree: git repo worktree add agents --carry"
        steps.append(spell(f"Commit them{how if committed and committed.workflow != 'main' else '.'}"))
    if "codex" in synced.hosts and any(change.path.startswith(".codex/") for change in synced.changes):
        steps.append("Codex skips hooks until each person trusts them in its /hooks.")
    return steps
