"""Runs one command on a stored tree in a landing worktree, and records nothing."""

from __future__ import annotations

import re

from gitext.checks import jobs, landing_worktree, running
from gitext.checks.copies import Copies
from gitext.checks.results import CheckResult
from gitext.checks.slots import Slots
from gitext.config.checks import CheckConfig
from gitext.config.model import Config
from gitext.project import Project

# From 126 up, the shell reports a command that it could not start, or that a signal ended.
_FIRST_SHELL_STATUS = 126


def run_trial(project: Project, name: str, check: CheckConfig, tree: str, head: str, config: Config) -> CheckResult:
    pending = CheckResult(name=name, inputs=tree, definition="")
    with Slots(project, config, landing=False) as slots:
        running.wait_for_slot(project, slots)
        with landing_worktree.claim(project, head) as worktree:
            if failed_setup := worktree.prepare(tree, head, config, Copies(project, config)):
                return jobs.concluded(pending, failed_setup)
            return jobs.run_checks(project, worktree.root, [pending], config.replace(checks={name: check}), slots)[0]


def failed_by_itself(result: CheckResult) -> bool:
    """Whether the command ran to its end and said no, unlike a failed setup, a time-out or a missing program."""
    status = re.fullmatch(rf"{re.escape(result.name)} exited with status (\d+)\.", result.reason)
    return status is not None and int(status[1]) < _FIRST_SHELL_STATUS
