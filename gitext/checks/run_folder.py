"""The private folder of one run, which holds its TMPDIR, its test report and the trace of its git commands."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Callable, Sequence

from gitext import files, job_control
from gitext.checks.junit import LARGEST_REPORT

_MARK = "GITEXT_RUN_FOLDER"
_GRACE_SECONDS = 2
_POLL_SECONDS = 0.02


class RunFolder:
    def __init__(self, environment: dict[str, str]) -> None:
        parent = environment.get("TMPDIR", "")
        usable = os.path.isabs(parent) and os.access(parent, os.W_OK | os.X_OK)
        # The names are short because the path of a socket in there is limited to about 100 bytes.
        self._path = os.path.join(parent if usable else "/tmp", f"gx{os.urandom(5).hex()}")
        self._trace = f"{self._path}/trace"
        self.report = f"{self._path}/report.xml"
        os.mkdir(self._path, 0o700)
        os.mkdir(f"{self._path}/t")
        self.variables = {
            "TMPDIR": f"{self._path}/t",
            "GIT_TRACE2": self._trace,
            "GIT_TRACE2_BRIEF": "1",
            _MARK: self._path,
        }

    def saw_git_in(self, root: str) -> bool:
        """Tells whether git was started in that work tree, rather than not at all or in a test's own repository."""
        wanted = b"worktree " + os.fsencode(os.path.realpath(root)) + b"\n"
        with contextlib.suppress(FileNotFoundError), open(self._trace, "rb") as trace:
            return wanted in trace
        return False

    def read_report(self) -> bytes:
        """Returns the test report, or nothing if it is missing, huge or no plain file."""
        with contextlib.suppress(OSError):
            # Reading a named pipe would never end.
            if os.path.isfile(self.report) and os.path.getsize(self.report) <= LARGEST_REPORT:
                return files.read_bytes(self.report) or b""
        return b""

    def delete_report(self) -> None:
        """Deletes the test report. It may hold secrets, and a daemon can make the folder outlive the run."""
        with contextlib.suppress(OSError):
            files.delete(self.report)

    def find_daemons(self, group: int) -> list[int]:
        """Returns the ids of the processes that have this run's variables and have left its group.

        The group has been killed, but on a busy machine its members take a moment to go.
        """
        daemons = []
        for process_id in _find_processes_with(_MARK, self._path):
            with contextlib.suppress(ProcessLookupError):
                if os.getpgid(process_id) != group:
                    daemons.append(process_id)
        return daemons

    def end_daemons(self, group: int) -> None:
        """Sends each daemon SIGTERM, and SIGKILL if it lingers."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            for process_id in self.find_daemons(group):
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.kill(process_id, number)
            # A zombie has no variables, so this does not wait for one in a container that never reaps them.
            _wait_while(lambda: self.find_daemons(group))

    def delete(self) -> None:
        # A container may have left files that belong to root.
        with contextlib.suppress(OSError):
            files.delete(self._path)


def end_groups_with(names: Sequence[str], value: str) -> bool:
    """Ends each process group in which one of these variables has this value, and tells whether they are all gone.

    A group gets SIGTERM, and SIGKILL once its leader has ended or lingers. The watchdog ignores the first.
    """

    def find() -> list[int]:
        return [process_id for name in names for process_id in _find_processes_with(name, value)]

    if not (groups := _signal_groups(find(), signal.SIGTERM)):
        return True
    _wait_while(lambda: any(map(job_control.is_alive, groups)))
    return _wait_while(lambda: _signal_groups(find(), signal.SIGKILL))


def _signal_groups(members: Sequence[int], number: int) -> set[int]:
    """Signals the groups of these processes, and returns their ids."""
    groups = set()
    for process_id in members:
        with contextlib.suppress(ProcessLookupError):
            groups.add(os.getpgid(process_id))
    for group in groups:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
    return groups


def _wait_while(condition: Callable[[], object]) -> bool:
    """Waits a short while for the condition to end, and tells whether it did."""
    deadline = time.monotonic() + _GRACE_SECONDS
    while condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _find_processes_with(name: str, value: str) -> list[int]:
    """Returns the ids of the processes that were started with this environment variable."""
    import psutil

    found = []
    for process_id in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            if psutil.Process(process_id).environ().get(name) == value:
                found.append(process_id)
    return found
