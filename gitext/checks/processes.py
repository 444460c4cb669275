"""Runs shell commands side by side, each under a time limit, and leaves none of their processes behind."""

from __future__ import annotations

import contextlib
import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Sequence

from gitext import parallel
from gitext.checks import logs, scripts
from gitext.checks.logs import MaskedOutput
from gitext.checks.run_folder import RunFolder
from gitext.checks.slots import Slots, Turn
from gitext.project.project import Project
from gitext.text import some
from gitext.value import Value

# Standard input is a pipe that only gitext holds open, so it ends even when gitext is killed outright. The watchdog
# that reads it is forked twice, so that the command never finds it among its children.
_WATCHED = """\
exec 3<&0 </dev/null
(trap '' TERM INT HUP; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &)
exec /bin/sh "$@" 3<&-
"""
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 2
_MAX_LOG_MEGABYTES = 500
_WAITING = "Waiting for other checks to end"

interrupted = threading.Event()
"""Once set, every run in this process stops. Python delivers Ctrl-C to the main thread alone."""


class Job(Value):
    name: str
    command: str
    root: str
    environment: dict[str, str]
    timeout: float
    secrets: tuple[str, ...] = ()
    """Values that are masked in its log."""
    prints_report: bool = False
    turn: Turn | None = None
    """What it must wait for, if it may not overlap other runs."""


class Outcome(Value):
    """`fault` is empty if the command succeeded. `status` is None if it broke a limit."""

    fault: str
    seconds: float
    log: str
    tail: str
    status: int | None = None
    report: str | None = None
    """The file that holds standard output, for a job that prints a report. The log then has only the rest."""
    used_git: bool = False
    """Whether it ran git in its work tree, and so may have read history."""


class _Process:
    def __init__(self, project: Project, job: Job, ended: queue.SimpleQueue[_Process]) -> None:
        self.job = job
        self._log = logs.new_path(project, job.name)
        self._exceeded = ""
        self._kill_at = float("inf")
        self._started = time.monotonic()
        self._folder = RunFolder(job.environment)
        self._output = os.open(self._log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._report = f"{self._log}.report" if job.prints_report else None
        self._stdout = (
            os.open(self._report, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600) if self._report else self._output
        )
        self._masked = _masked({self._output, self._stdout}, job.secrets)
        pipes = {target: masked.descriptor for target, masked in self._masked.items()}
        self._child = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "sh", *scripts.shell_arguments(job.command)],
            cwd=job.root,
            env=job.environment | self._folder.variables,
            stdin=subprocess.PIPE,
            stdout=pipes.get(self._stdout, self._stdout),
            stderr=pipes.get(self._output, self._output),
            start_new_session=True,
        )
        threading.Thread(target=self._wait, args=[ended], daemon=True).start()

    def enforce_limits(self) -> None:
        if time.monotonic() > self._kill_at:
            self._signal(signal.SIGKILL)
        elif not self._exceeded and self._child.returncode is None and (exceeded := self._limit_exceeded()):
            self._exceeded = exceeded
            self._kill_at = time.monotonic() + _GRACE_SECONDS
            self.ask_to_end()

    def _limit_exceeded(self) -> str:
        if time.monotonic() > self._started + self.job.timeout:
            return f"timed out after {self.job.timeout:g} s"
        if max(os.fstat(self._output).st_size, os.fstat(self._stdout).st_size) > _MAX_LOG_MEGABYTES << 20:
            return f"printed more than the limit of {_MAX_LOG_MEGABYTES} MB"
        return ""

    def ask_to_end(self) -> None:
        self._signal(signal.SIGTERM)

    def end(self, deadline: float = 0) -> Outcome:
        """Kills what is left of its process group, once it has ended or the deadline has come."""
        while self._child.returncode is None and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        self._signal(signal.SIGKILL)
        assert self._child.stdin
        self._child.stdin.close()
        for masked in self._masked.values():
            masked.close()
        for descriptor in {self._output, self._stdout}:
            os.close(descriptor)
        fault = self._fault(self._child.wait())
        seconds = round(time.monotonic() - self._started, 3)
        return Outcome(
            fault=fault,
            seconds=seconds,
            log=self._log,
            tail=logs.tail(self._log) if fault else "",
            status=None if self._exceeded else self._child.returncode,
            report=self._report,
            used_git=self._folder.saw_git_in(self.job.root),
        )

    def clear(self, *, alone: bool) -> bool:
        """Deletes the folder of a run that has ended and gives up its turn. False means that it has to wait.

        A check's daemon would answer the next run in place of that run's own, so it is ended. That waits until the
        run is `alone`, as the gate's other checks may be using the same build server.
        """
        daemons = self._folder.daemons()
        if daemons and self.job.turn:
            if not alone:
                return False
            self._folder.end_daemons()
        if self.job.turn or not daemons:
            self._folder.delete()
        _release_turns([self.job])
        return True

    def _fault(self, status: int) -> str:
        if self._exceeded:
            return f"{self.job.name} {self._exceeded}."
        if status < 0:
            return f"{self.job.name} was ended by signal {-status}."
        return f"{self.job.name} exited with status {status}." if status else ""

    def _wait(self, ended: queue.SimpleQueue[_Process]) -> None:
        self._child.wait()
        ended.put(self)

    def _signal(self, number: int) -> None:
        # macOS answers with a permission error for a group in which only zombies are left.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, number)


def _masked(targets: set[int], secrets: tuple[str, ...]) -> dict[int, MaskedOutput]:
    if not secrets:
        return {}

    return {target: MaskedOutput(target, secrets) for target in targets}


def wait_for_slot(project: Project, slots: Slots) -> None:
    if not slots.hold(1):
        project.listener.progress(_WAITING)
    while not slots.hold(1):
        _stop_if_interrupted()
        time.sleep(_POLL_SECONDS)


def run(project: Project, jobs: Sequence[Job], slots: Slots | None = None) -> dict[str, Outcome]:
    """Each job's outcome by name. With no slots, they run one after another."""
    waiting = list(jobs)
    active: list[_Process] = []
    uncleared: list[_Process] = []
    ended: queue.SimpleQueue[_Process] = queue.SimpleQueue()
    outcomes = {}
    announced = None
    parallel.import_meanwhile("psutil")
    try:
        while waiting or active:
            _stop_if_interrupted()
            room = slots.hold(len(active) + len(waiting)) if slots else 1
            for job in list(waiting):
                if len(active) >= room:
                    # Whoever stands back for it may hold the slot that it needs.
                    _release_turns([job])
                elif job.turn is None or job.turn.take():
                    active.append(_Process(project, job, ended))
                    waiting.remove(job)
            if slots and len(active) < room:
                slots.hold(max(len(active), 1))
            names = [process.job.name for process in active]
            if names != announced:
                project.listener.progress(f"Running {some(names)}" if names else _WAITING)
                announced = names
            with contextlib.suppress(queue.Empty):
                done = ended.get(timeout=_POLL_SECONDS)
                active.remove(done)
                outcomes[done.job.name] = done.end()
                uncleared = [process for process in (*uncleared, done) if not process.clear(alone=not active)]
                if slots:
                    # Letting go between checks is what lets a landing go first.
                    slots.hold(len(active))
            for process in active:
                process.enforce_limits()
    finally:
        _end_all(active)
        for process in (*active, *uncleared):
            process.clear(alone=True)
        _release_turns(waiting)
    return outcomes


def _release_turns(jobs: Sequence[Job]) -> None:
    for job in jobs:
        if job.turn:
            job.turn.release()


def _end_all(processes: list[_Process]) -> None:
    for process in processes:
        process.ask_to_end()
    deadline = time.monotonic() + _GRACE_SECONDS
    for process in processes:
        process.end(deadline)


def _stop_if_interrupted() -> None:
    if interrupted.is_set():
        raise KeyboardInterrupt
