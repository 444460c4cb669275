"""`init` sets gitext up in a clone, on a server, or on the forge's CI."""

from __future__ import annotations

import os

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.console import spell
from gitext.setup import local_config, server
from gitext.setup.ci_workflow import writing
from gitext.setup.init import Initialised, initialise
from gitext.setup.stamp import SERVER_EVENT
from gitext.setup.starter_config import render_check
from gitext.text import shell_word
from gitext.value import as_data


@click.command("init", cls=ReplyCommand)
@click.option(
    "--workflow",
    type=click.Choice(["worktree", "pull-request", "main"]),
    help="How work reaches the default branch, in a new config.  [default: worktree]",
)
@click.option(
    "--local",
    is_flag=True,
    help="For someone else's project: a config that git ignores, with the pull-request workflow.",
)
@click.option("--server", "on_server", is_flag=True, help="In a bare repository, judge every push that arrives.")
@click.option(
    "--ci", "for_ci", is_flag=True, help="Only write the forge's workflow, for `verify` and the checks on CI."
)
@click.option("--source", metavar="URL", help="With --ci, what the jobs install.  [default: where this gitext is from]")
@dry_run_option
@click.pass_obj
def init(
    session: Session,
    workflow: str | None,
    local: bool,
    on_server: bool,
    for_ci: bool,
    source: str | None,
    dry_run: bool,
) -> Reply:
    """Install the hooks, and write a config if there is none."""
    if local and (for_ci or on_server):
        raise session.usage_error("CI and servers go only by a committed config. Leave out --local.")
    if for_ci and (on_server or workflow):
        raise session.usage_error("--ci writes neither hooks nor a config. Leave out --server and --workflow.")
    if for_ci:
        return _init_ci(session, source, dry_run)
    if source is not None:
        raise session.usage_error("--source needs --ci.")
    if on_server:
        return _init_server(session, workflow, dry_run)
    done = initialise(session.project_without_refresh, workflow=workflow, dry_run=dry_run, local=local)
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
    if not dry_run:
        fork_steps = local_config.list_missing_steps(session.project_without_refresh) if local else []
        lines += _list_next_steps(done, fork_steps, session.repo.root)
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


def _list_next_steps(done: Initialised, fork_steps: list[str], root: str | None) -> list[str]:
    branch = done.hooks.default_branch
    lines = []
    if "\n[checks." in (done.new_config or ""):
        lines.append("Those checks are guesses, and have not run.")
        lines.append(spell("Try them in a clean folder, as a landing will: git repo check --clean"))
    elif done.new_config:
        lines.append(f"No checks were found, so any branch may land. To add one, put this in {CONFIG_PATH}:")
        lines += [f"  {line}" for line in render_check("test", "YOUR TEST COMMAND")]
    if done.config_is_local:
        lines.append(f"Git ignores {CONFIG_PATH}, so there is nothing to commit. It serves every worktree.")
    if fork_steps:
        lines += ["To follow the project and push to your fork:", *(f"  {step}" for step in fork_steps)]
    if done.config_is_committed or done.config_is_local:
        return [*lines, spell(f"{branch} is guarded. Start a change with: git repo worktree add NAME")]
    if root is None:
        return [*lines, spell(f"The guard needs a config on {branch}. To write one, run in a checkout: git repo init")]
    from_here = shell_word(os.path.relpath(os.path.join(root, CONFIG_PATH)))
    return [
        *lines,
        spell("If this is someone else's project, keep the config out of git: git repo init --local"),
        f"The guard starts once {CONFIG_PATH} is committed on {branch}:",
        f'  git add {from_here} && git commit -m "chore: adopt gitext"',
    ]


def _init_server(session: Session, workflow: str | None, dry_run: bool) -> Reply:
    if workflow:
        problem = f"A server takes its workflow from the {CONFIG_PATH} that is pushed to it. Leave out --workflow."
        raise session.usage_error(problem)
    server.install(session.project_without_refresh, dry_run=dry_run)
    text = f"{'Would install' if dry_run else 'Installed'} the hook {SERVER_EVENT}, which judges every push."
    return Reply(result={"hooks": [SERVER_EVENT], "server": True, "dry_run": dry_run}, text=text)


def _init_ci(session: Session, source: str | None, dry_run: bool) -> Reply:
    done = writing.write(session.project_without_refresh, source, dry_run=dry_run)
    if done.written:
        lines = [f"{'Would write' if dry_run else 'Wrote'} {' and '.join(done.written)}."]
    else:
        lines = [f"{done.path} is yours, and would stay as it is." if done.is_users else f"{done.path} is up to date."]
    if dry_run:
        lines += ["", done.text.rstrip()]
    else:
        lines.append(f"It runs {', '.join(['verify', *done.checks])}, with gitext from {done.source}")
        if done.written:
            lines.append(f"Commit {'them' if done.written[1:] else 'it'} like any other change.")
    return Reply(result={**as_data(done), "dry_run": dry_run}, text="\n".join(lines))
