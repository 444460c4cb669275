"""Runs a command for someone who waits for it: with their input, their arguments and no time limit."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Sequence

from gitext import files
from gitext.checks import logs, runner_variables, scripts
from gitext.checks.commands import brief, named
from gitext.checks.commands.brief import Brief
from gitext.checks.commands.discovery import Runnable
from gitext.checks.commands.named import Snapshot
from gitext.errors import EnvironmentFailure, NoAnswer, UsageError
from gitext.project import foreground
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value, as_data

MAX_LOG_BYTES = 1 << 30
_POLL_SECONDS = 0.1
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
    brief: Brief = Brief()


class _NotStarted(Exception):
    def __init__(self, error: OSError) -> None:
        self.error = error


def run(project: Project, command: Runnable, arguments: Sequence[str], *, logged: bool) -> Ran:
    """Runs the command and waits for it. A `logged` one prints into a log, and any other to gitext's own output."""
    words = (*command.words, *arguments) if command.words else _build_shell_call(command, arguments)
    snapshot = Snapshot(project.repo) if command.snapshot else None
    try:
        ran = (_run_logged if logged else _run_openly)(project, command.name, words, project.checkout_root())
    except _NotStarted as failure:
        if not isinstance(failure.error, FileNotFoundError):
            raise foreground.not_run(words[0], failure.error) from None
        message = f"{command.name} needs {words[0]}, which is not on PATH."
        raise EnvironmentFailure("TOOL_MISSING", message, remediation=f"Install {words[0]}.") from None
    if snapshot and (staleness := snapshot.staleness(command.name)):
        again = ["git", "repo", "run", command.name, *(["--", *arguments] if arguments else [])]
        raise NoAnswer(
            "RESULT_STALE",
            staleness,
            details=[f"It exited with status {ran.status}.", *([f"Full log: {ran.log}"] if ran.log else [])],
            remediation=" ".join(map(shell_word, again)),
            fields=as_data(ran),
            retryable=True,
        )
    return ran


def run_program(project: Project, words: Sequence[str]) -> Ran:
    """Runs any program in the current folder, into a log. No shell reads the words."""
    try:
        return _run_logged(project, os.path.basename(words[0]), words, os.getcwd())
    except _NotStarted as failure:
        raise foreground.not_run(words[0], failure.error) from None


def _run_openly(project: Project, name: str, words: Sequence[str], folder: str) -> Ran:
    started = time.monotonic()
    status = foreground.wait(_start(words, folder, named.environment(project, folder), None))
    return Ran(name=name, status=status, seconds=round(time.monotonic() - started, 3), log=None, tail="")


def _run_logged(project: Project, name: str, words: Sequence[str], folder: str) -> Ran:
    log = logs.new_path(project, re.sub(r"[^\w.-]", "-", name))
    own_report = f"{log}.xml"
    # Inside a check, the report stays where that check looks for it.
    variables = runner_variables.build_variables(own_report, ()) | named.environment(project, project.checkout_root())
    started = time.monotonic()
    with open(log, "ab", opener=logs.open_private) as output:
        started_ns = os.fstat(output.fileno()).st_mtime_ns
        try:
            child = _start(words, folder, variables | {"PWD": folder}, output.fileno())
        except _NotStarted:
            files.remove(log)
            raise
        status = _wait_within_limit(project, child, output.fileno())
    seconds = round(time.monotonic() - started, 3)
    evidence = brief.Evidence(
        log=log,
        report=variables["GITEXT_REPORT"],
        words=tuple(words),
        folder=folder,
        started_ns=started_ns,
        has_failed=bool(status),
    )
    summary = brief.summarise(project, evidence)
    files.delete(own_report)
    return Ran(name=name, status=status, seconds=seconds, log=log, tail=logs.tail(log), brief=summary)


def _start(words: Sequence[str], folder: str, variables: dict[str, str], output: int | None) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(words, cwd=folder, env=variables, stdout=output, stderr=output)
    except OSError as error:
        raise _NotStarted(error) from None


def _wait_within_limit(project: Project, child: subprocess.Popen[bytes], log: int) -> int:
    """Waits for the child, and kills it if its log passes the limit. Nobody sees a runaway that fills the disk."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(_POLL_SECONDS):
            if os.fstat(log).st_size > MAX_LOG_BYTES:
                foreground.send_signal(child, signal.SIGKILL)
                project.listener.warn(f"The command was ended, as it printed more than {MAX_LOG_BYTES >> 30} GB.")
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        return foreground.wait(child)
    finally:
        ended.set()
        watcher.join()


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
