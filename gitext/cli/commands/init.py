"""`init` sets gitext up in a clone, or on a server."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.console import spell
from gitext.setup import server
from gitext.setup.init import initialise
from gitext.setup.stamp import SERVER_EVENT
from gitext.setup.starter_config import render_check


@click.command("init", cls=ReplyCommand)
@click.option(
    "--workflow",
    type=click.Choice(["worktree", "pull-request", "main"]),
    help="How work reaches the default branch, in a new config.  [default: worktree]",
)
@click.option("--server", "on_server", is_flag=True, help="In a bare repository, judge every push that arrives.")
@dry_run_option
@click.pass_obj
def init(session: Session, workflow: str | None, on_server: bool, dry_run: bool) -> Reply:
    """Install the hooks, and write a config if there is none."""
    if on_server:
        return _init_server(session, workflow, dry_run)
    done = initialise(session.project_without_refresh, workflow=workflow, dry_run=dry_run)
    branch = done.hooks.default_branch
    lines = []
    if done.new_config:
        lines.append(f"{'Would write' if dry_run else 'Wrote'} {CONFIG_PATH}:")
        shown = [line for line in done.new_config.splitlines() if line and not line.startswith("#")]
        lines += [f"  {line}" for line in shown]
    lines.append(f"{'Would install' if dry_run else 'Installed'} the hooks {', '.join(done.hooks.events)}.")
    lines += filter(None, [done.hooks.other_hooks_note])
    if done.suggested_checks:
        lines.append(f"To find the branch that broke a test in seconds, set these keys in {CONFIG_PATH}:")
        for name, commands in done.suggested_checks.items():
            lines += [f"  {line}" for line in render_check(name, commands.run, commands.retest)]
    if not dry_run and done.config_is_committed:
        lines.append(spell(f"{branch} is guarded. Start a change with: git repo worktree add NAME"))
    elif not dry_run:
        if "\n[checks." in (done.new_config or ""):
            lines.append(spell("Those checks are guesses, and have not run. Try them with: git repo check"))
        lines.append(f"The guard starts once {CONFIG_PATH} is committed on {branch}:")
        lines.append(f'  git add {CONFIG_PATH} && git commit -m "chore: adopt gitext"')
    result = {
        "config": CONFIG_PATH,
        "new_config": done.new_config,
        "suggested_checks": done.suggested_checks,
        "default_branch": branch,
        "hooks": done.hooks.events,
        "method": done.hooks.method,
        "hooks_path": done.hooks.other_hooks or None,
        "dry_run": dry_run,
    }
    return Reply(result=result, text="\n".join(lines))


def _init_server(session: Session, workflow: str | None, dry_run: bool) -> Reply:
    if workflow:
        problem = f"A server takes its workflow from the {CONFIG_PATH} that is pushed to it. Leave out --workflow."
        raise session.usage_error(problem)
    server.install(session.project_without_refresh, dry_run=dry_run)
    text = f"{'Would install' if dry_run else 'Installed'} the hook {SERVER_EVENT}, which judges every push."
    return Reply(result={"hooks": [SERVER_EVENT], "server": True, "dry_run": dry_run}, text=text)
