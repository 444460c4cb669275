"""`git repo agents` connects coding agents to gitext, and hands a worktree from one of them to the next."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option, refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.git import worktrees
from gitext.project import presence, registry
from gitext.project.console import spell
from gitext.project.project import Project
from gitext.setup.agent_files.sync import Synced, describe_changes, require_current, sync_agent_files

agents = click.Group("agents", help="Connect coding agents to gitext.")


@agents.command("sync", cls=ReplyCommand)
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if a file is out of date.")
@dry_run_option
@click.pass_obj
def sync(session: Session, check: bool, dry_run: bool) -> Reply:
    """Write each agent host's hooks, skills, rules, subagents and MCP servers, and the regions in AGENTS.md."""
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


@agents.command("release", cls=ReplyCommand)
@click.argument("name", callback=refuse_empty)
@dry_run_option
@click.pass_obj
def release(session: Session, name: str, dry_run: bool) -> Reply:
    """Free a worktree that an agent's session holds, for the next session that writes in it. No file changes."""
    project = session.project
    name = registry.resolve_name(project, name)
    worktree = registry.require(project, name)
    hold = presence.read_hold(project, worktree.checkout.git_dir)
    holder = hold.holder.name if hold else None
    if not dry_run:
        presence.release_hold(worktree.checkout.git_dir)
    text = f"{'Would free' if dry_run else 'Freed'} {name} from {holder}." if holder else f"No session holds {name}."
    return Reply(result={"name": name, "holder": holder, "dry_run": dry_run}, text=text)


def _list_next_steps(project: Project, synced: Synced) -> list[str]:
    steps = []
    if synced.changes:
        is_main_checkout = project.repo.root == worktrees.main_root(project.repo)
        committed = project.config_for(project.default_ref) if is_main_checkout and project.default_tip() else None
        how = " from a worktree: git repo worktree add agents --carry"
        steps.append(spell(f"Commit them{how if committed and committed.workflow != 'main' else '.'}"))
    if "codex" in synced.hosts and any(change.path.startswith(".codex/") for change in synced.changes):
        steps.append("Codex skips hooks until each person trusts them in its /hooks.")
    return steps
