"""A session is one run of the program: it finds the project, and shows the reply or the error."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from functools import cached_property

from gitext.cli import removed_folder
from gitext.cli.user_shell import UserShell
from gitext.errors import EnvironmentFailure, GitextError, UsageError
from gitext.git.repository import Repository
from gitext.project import siblings
from gitext.project.console import Console, spell
from gitext.project.project import Project
from gitext.project.siblings import Member
from gitext.setup.refresh import refresh_hooks
from gitext.text import one_line, printable
from gitext.value import Value, as_data
from gitext.workflow import leftovers

ENVELOPE_VERSION = 1

# Folding a row to the terminal takes about half a millisecond.
_MOST_ROWS_FITTED = 100


class Table(Value):
    headings: tuple[str, ...]
    rows: Sequence[Sequence[str]]


class Reply(Value):
    """What a command has to say. `result` is what `--json` prints; `text` and `table` are what people read."""

    result: object
    text: str = ""
    table: Table | None = None
    status: int = 0
    is_for_shell: bool = False
    """Whether `text` is for `cd "$(...)"` or `eval`, which need its very bytes unless a person reads it."""


class Session:
    """Every command gets this as its first argument. The repository is looked for only when one is needed."""

    def __init__(self, *, wants_json: bool) -> None:
        self.wants_json = wants_json
        self.console = Console()
        self.shell = UserShell()
        self.command: tuple[str, ...] = ()

    def usage_error(self, problem: str) -> UsageError:
        # `git NAME --help` opens the man page, so the hint uses -h.
        return UsageError("USAGE", problem, remediation=" ".join(["git repo", *self.command, "-h"]))

    @cached_property
    def repo(self) -> Repository:
        try:
            return Repository.discover()
        except EnvironmentFailure as failure:
            raise removed_folder.explain(failure) from None

    @cached_property
    def project(self) -> Project:
        """The project, after its hooks and its postponed records have been brought up to date."""
        project = Project(self.repo, self.console)
        refresh_hooks(project)
        leftovers.retry_postponed_records(project)
        return project

    @property
    def project_without_refresh(self) -> Project:
        """The project with its hooks left as they are, for the commands that examine or install them."""
        return Project(self.repo, self.console)

    def list_members(self, *, all_repos: bool) -> list[Member]:
        return list_members(self.project, all_repos=all_repos)

    def show(self, reply: Reply) -> None:
        self.console.end_progress()
        if self.wants_json:
            _print_envelope(ok=True, result=reply.result)
            return
        if reply.table and reply.table.rows:
            print(_format_table(reply.table))
        if reply.is_for_shell and not sys.stdout.isatty():
            sys.stdout.buffer.write(os.fsencode(reply.text) + b"\n")
        elif reply.text:
            print(printable(reply.text))

    def show_error(self, error: GitextError) -> None:
        if not self.wants_json:
            self.console.show_error(error)
            return
        self.console.end_progress()
        _print_envelope(ok=False, error=describe_error(error))

    def leave_removed_folder(self) -> None:
        """Takes the user's shell out of a folder that the command has removed, however the command ended."""
        if "repo" in vars(self):
            self.shell.leave_removed_folder(self.repo)

    def close(self) -> None:
        """Ends a command that has succeeded. A lander starts only now, so that it cannot race with the command."""
        if "project" in vars(self):
            leftovers.revive_lander(self.project)


def list_members(project: Project, *, all_repos: bool) -> list[Member]:
    """Lists this repository, and with `all_repos` its siblings. One that is missing is only a warning."""
    if not all_repos:
        return [Member(name=None, project=project)]
    members, missing = siblings.list_members(project)
    for error in missing:
        project.listener.warn(error.describe_as_left_out())
    return members


def describe_error(error: GitextError) -> dict[str, object]:
    """Returns the error as `--json` shows it."""
    return {
        "code": error.code,
        "message": error.message,
        "fields": as_data(error.fields),
        "retryable": error.retryable,
        "remediation": spell(error.remediation),
    }


def describe_ending(name: str, ending: object) -> dict[str, object]:
    """Returns one worktree's result or error as `--json` shows it, in a command that covers several."""
    if isinstance(ending, GitextError):
        return {"name": name, "ok": False, "error": describe_error(ending)}
    return {"name": name, "ok": True, "result": ending}


def _print_envelope(**body: object) -> None:
    # The encoder walks thousands of Values many times faster than `as_data` does.
    print(json.dumps({"version": ENVELOPE_VERSION, **body}, separators=(",", ":"), default=vars))


def _format_table(table: Table) -> str:
    rows = [[one_line(cell) for cell in row] for row in (table.headings, *table.rows)]
    if sys.stdout.isatty() and len(rows) <= _MOST_ROWS_FITTED:
        return _fit_to_terminal(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _fit_to_terminal(rows: list[list[str]]) -> str:
    """Folds the rows to the terminal's width."""
    import rich.console
    import rich.table

    columns = [rich.table.Column(heading, overflow="fold") for heading in rows[0]]
    table = rich.table.Table(*columns, box=None, pad_edge=False)
    for row in rows[1:]:
        table.add_row(*row)
    terminal = rich.console.Console(markup=False, emoji=False, highlight=False)
    with terminal.capture() as captured:
        terminal.print(table)
    return captured.get().rstrip()
