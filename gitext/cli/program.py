"""Finds the command that the arguments name, and runs it."""

from __future__ import annotations

import importlib

import click

import gitext
from gitext.cli.session import Session
from gitext.errors import UsageError

# Each command's module in this package. Only the one that is called gets imported.
COMMANDS = {
    "agents": "agents",
    "away": "approvals",
    "check": "check",
    "ci": "ci",
    "claim": "claim",
    "context": "context",
    "docs": "docs",
    "doctor": "install",
    "env": "env",
    "graph": "graph",
    "handoff": "context",
    "inbox": "inbox",
    "init": "install",
    "install": "packages",
    "lessons": "lessons",
    "lint-message": "messages",
    "map": "map",
    "next": "claim",
    "override": "override",
    "pickup": "context",
    "plan": "plan",
    "pr": "pr",
    "push": "push",
    "release": "release",
    "roadmap": "plan",
    "run": "run",
    "shell-init": "shell",
    "status": "status",
    "sync": "sync",
    "undo": "landing",
    "uninstall": "install",
    "verdict": "verify",
    "verify": "verify",
    "worktree": "worktree",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"gitext.cli.{COMMANDS[cmd_name]}")
        found: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return found

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from gitext.cli import guide

            if meant := guide.nearest(args[0]):
                problem = f"No such command {args[0]!r}. Did you mean {meant!r}?"
                raise UsageError("USAGE", problem, remediation=f"git repo {meant} -h")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from gitext.cli import guide

        guide.write(formatter)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(gitext.__version__, message="gitext %(version)s")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def program() -> None:
    """Give each change a worktree, and land checked work on the default branch, many branches at a time."""


def run(session: Session, arguments: list[str]) -> int:
    try:
        return program.main(arguments, obj=session, standalone_mode=False) or 0
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.UsageError as error:
        if isinstance(error, click.exceptions.NoArgsIsHelpError) and not session.wants_json:
            error.show()
            return UsageError.exit_status
        # `git NAME --help` opens the man page, so the hint uses -h.
        words = error.ctx.command_path.split()[1:] if error.ctx else []
        raise UsageError("USAGE", error.format_message(), remediation=" ".join(["git repo", *words, "-h"])) from None
