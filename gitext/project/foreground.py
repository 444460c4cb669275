"""Runs a user's command in the foreground, and passes signals to it and its status on."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
from collections.abc import Callable

from gitext.errors import UsageError


def wait(
    child: subprocess.Popen[bytes], *, with_descendants: bool = True, on_signal: Callable[[int], None] | None = None
) -> int:
    """Waits for the child, and returns its status as a shell would give it.

    Signals go to the child, as this process must outlive it to report or record the outcome.
    """

    def pass_on(number: int, _frame: object) -> None:
        if on_signal:
            on_signal(number)
        # A terminal sends Ctrl-C to the child too, which decides what that means.
        if number != signal.SIGINT:
            send_signal(child, number, with_descendants=with_descendants)

    previous = {number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    try:
        status = child.wait()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def send_signal(child: subprocess.Popen[bytes], number: int, *, with_descendants: bool = True) -> None:
    for pid in [child.pid, *(_list_descendants(child.pid) if with_descendants else ())]:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def not_run(program: str, error: OSError) -> UsageError:
    """Makes the error for a command, given as words after `--`, that could not be started."""
    return UsageError(
        "COMMAND_NOT_RUN",
        f"{program} cannot be run: {error.strerror}.",
        remediation="Give the program and each of its arguments as separate words after --",
    )


def _list_descendants(pid: int) -> list[int]:
    """Lists a process's descendants. A shell passes on no signal, and a new process group would lose the terminal."""
    import psutil

    try:
        return [process.pid for process in psutil.Process(pid).children(recursive=True)]
    except psutil.Error:
        return []
