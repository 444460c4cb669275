"""Holds the commands that are proposed for a project's first config."""

from __future__ import annotations

from gitext.setup.retest_commands import RetestCommands
from gitext.value import Value


class Proposal(Value):
    """The commands that set a new worktree up, and each check's command by its name.

    `retests` has the commands that are written in place of a check's plain one, where that starts a known test runner.
    """

    setup: tuple[str, ...] = ()
    checks: dict[str, str] = {}
    retests: dict[str, RetestCommands] = {}
    regenerate: dict[str, str] = {}
    """The command for each lock file."""
    installs: tuple[str, ...] = ()
    """The programs that setup provides, which need not be on PATH."""
    notes: tuple[str, ...] = ()
    """What could not be guessed, each with the change that the user should make."""
    walker: str | None = None
    """A tool of the project's that would look into worktrees inside the checkout."""
