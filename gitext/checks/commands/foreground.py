"""Runs a command for someone who waits for it: with their input, their arguments and no time limit."""

from __future__ import annotations

import contextlib
import re
import subprocess
import time
from collections.abc import Sequence

from gitext.checks import logs, scripts
from gitext.checks.commands import named
from gitext.checks.commands.discovery import Runnable
from gitext.checks.commands.named import Snapshot
from gitext.errors import EnvironmentFailure, NoAnswer, UsageError
from gitext.project import foreground
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value, as_data

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
# After any of these, added words would be a command of their own, a syntax error or part of a comment.
_CLOSED = re.compile(r"(?:[;&|]|(?:^|[;&|\n])\s*(?:fi|done|esac|\}|(?:\w+=\S*\s*)+)|(?:^|\s)#.*)\Z|(?<!<)<<(?!<)")


class Ran(Value):
    """How a command ended."""

    name: str
    status: int
    seconds: float
    log: str | None
    tail: str


def run(project: Project, command: Runnable, arguments: Sequence[str], *, logged: bool) -> Ran:
    """Runs the command and waits for it. A `logged` one prints into a log, and any other to gitext's own output."""
    root = project.checkout_root()
    words = (*command.words, *arguments) if command.words else _build_shell_call(command, arguments)
    snapshot = Snapshot(project.repo) if command.snapshot else None
    log = logs.new_path(project, re.sub(r"[^\w.-]", "-", command.name)) if logged else None
    started = time.monotonic()
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(open(log, "ab", opener=logs.open_private)) if log else None
        try:
            child = subprocess.Popen(
                words, cwd=root, env=named.environment(project, root), stdout=output, stderr=output
            )
        except FileNotFoundError:
            message = f"{command.name} needs {words[0]}, which is not on PATH."
            raise EnvironmentFailure("TOOL_MISSING", message, remediation=f"Install {words[0]}.") from None
        status = foreground.wait(child)
    seconds = round(time.monotonic() - started, 3)
    ran = Ran(name=command.name, status=status, seconds=seconds, log=log, tail=logs.tail(log) if log else "")
    if snapshot and (staleness := snapshot.staleness(command.name)):
        again = ["git", "repo", "run", command.name, *(["--", *arguments] if arguments else [])]
        raise NoAnswer(
            "RESULT_STALE",
            staleness,
            details=[f"It exited with status {status}.", *([f"Full log: {log}"] if log else [])],
            remediation=" ".join(map(shell_word, again)),
            fields=as_data(ran),
            retryable=True,
        )
    return ran


def _build_shell_call(command: Runnable, arguments: Sequence[str]) -> tuple[str, ...]:
    """Returns the words that run a shell command. The arguments are parameters, so they are never read as code."""
    script = command.shell.strip()
    if arguments and not re.search(r"\$\{?@", script):
        if _CLOSED.search(_QUOTED.sub("_", script)):
            raise UsageError(
                "ARGUMENTS_UNPLACED",
                f"{command.name} was not run: arguments cannot be added at the end of its command.",
                remediation=f'In {command.source}, write "$@" where they belong.',
            )
        script += ' "$@"'
    return ("/bin/sh", *scripts.shell_arguments(script), command.name, *arguments)
