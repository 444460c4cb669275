"""The top-level group knows where each command lives, and runs the one that the arguments name."""

from __future__ import annotations

import click

import gitext
from gitext.cli import guide
from gitext.cli.lazy_group import LazyGroup
from gitext.cli.reply_command import name_command
from gitext.cli.session import Reply, Session
from gitext.errors import UsageError
from gitext.project import status_line

COMMANDS = {
    "agents": "agents:agents",
    "away": "away:manage_away",
    "bench": "bench:bench",
    "check": "check:check",
    "ci": "ci:ci",
    "claim": "claim:claim",
    "context": "context:show_context",
    "docs": "docs:docs",
    "doctor": "doctor:doctor",
    "env": "env:env",
    "graph": "graph:show_graph",
    "handoff": "context:handoff",
    "inbox": "inbox:inbox_group",
    "init": "init:init",
    "install": "install:install",
    "lessons": "lessons:lessons",
    "lint-message": "lint_message:lint_message",
    "map": "map:map_repository",
    "next": "claim:next_plans",
    "override": "override:run_overridden",
    "pickup": "context:pickup",
    "plan": "plan:plan",
    "pr": "pr:pr",
    "push": "push:push",
    "queue": "queue:queue_group",
    "release": "release:release",
    "roadmap": "plan:roadmap",
    "run": "run:run",
    "shell-init": "shell_init:shell_init",
    "status": "status:status",
    "switch": "switch:switch",
    "sync": "sync:sync",
    "undo": "undo:undo",
    "uninstall": "uninstall:uninstall",
    "verdict": "verdict:verdict",
    "verify": "verify:verify",
    "work": "work:work",
    "worktree": "worktree:worktree",
}


class ProgramGroup(LazyGroup):
    """Takes its help and its suggestions from the guide, so that neither imports a command."""

    def prepare_suggestion(self, unknown_name: str) -> None:
        """Raises the error itself if the guide knows what was meant."""
        if meant := guide.find_nearest(unknown_name):
            problem = f"No such command {unknown_name!r}. Did you mean {meant!r}?"
            raise UsageError("USAGE", problem, remediation=f"git repo {meant} -h")

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        guide.write_help(formatter)


@click.group(cls=ProgramGroup, lazy_commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(gitext.__version__, message="gitext %(version)s")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def program() -> None:
    """Give each change a worktree, and land checked work on the default branch, many branches at a time."""


def run_program(session: Session, arguments: list[str]) -> int:
    """Runs a command and returns its exit status. A usage error of click's is raised as one of gitext's."""
    asks_for_line = [word for word in arguments if word != "--json"] == ["status", "--line"]
    if asks_for_line and (line := status_line.recall(session.project_without_refresh)):
        # A status bar asks many times a minute, and loading the command would take longer than all the rest.
        session.show(Reply(result={"line": line}, text=line))
        return 0
    try:
        return program.main(arguments, obj=session, standalone_mode=False) or 0
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.UsageError as error:
        if isinstance(error, click.exceptions.NoArgsIsHelpError) and not session.wants_json:
            error.show()
            return UsageError.exit_status
        session.command = name_command(error.ctx)
        raise session.usage_error(error.format_message()) from None
