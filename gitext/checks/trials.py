"""Runs one command on a stored tree in a landing worktree, and records nothing."""

from __future__ import annotations

from gitext.checks import jobs, landing_worktree, running
from gitext.checks.copies import Copies
from gitext.checks.running import Outcome
from gitext.checks.slots import Slots
from gitext.config.checks import CheckConfig
from gitext.config.model import Config
from gitext.project import Project

# From 126 up, the shell reports a command that it could not start, or that a signal ended.
_FIRST_SHELL_STATUS = 126


def run_trial(project: Project, name: str, check: CheckConfig, tree: str, head: str, config: Config) -> Outcome:
    """After a failed setup the command has not run, so the outcome has no status."""
    with Slots(project, config, landing=False) as slots:
        running.wait_for_slot(project, slots)
        with landing_worktree.claim(project, head) as worktree:
            if failed_setup := worktree.prepare(tree, head, config, Copies(project, config)):
                return failed_setup.replace(status=None)
            return jobs.run_commands(project, worktree.root, [name], config.replace(checks={name: check}), slots)[name]


def failed_by_itself(outcome: Outcome) -> bool:
    """Whether the command ran to its end and said no, unlike a failed setup, a time-out or a missing program."""
    return outcome.status is not None and 0 < outcome.status < _FIRST_SHELL_STATUS
