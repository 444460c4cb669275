"""Runs shell commands side by side, each under a time limit, and leaves none of their processes behind."""

from __future__ import annotations

import contextlib
import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from typing import Literal

from gitext.checks import junit, logs, runner_variables, scripts
from gitext.checks.junit import Case
from gitext.checks.logs import JobOutput
from gitext.checks.run_folder import RunFolder
from gitext.checks.slots import Slots, Turn
from gitext.project.ports import PortLease
from gitext.project.project import Project
from gitext.text import some
from gitext.value import Value

# Standard input is a pipe that only gitext holds open, so it ends even when gitext is killed outright. The watchdog
# that reads it is forked twice, so that the command never finds it among its children. A run whose permit is gone has
# lost its turn, and must not start: see `holds`.
_WATCHED = """\
exec 3<&0 </dev/null
(trap '' TERM INT HUP; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &)
[ -e "${GITEXT_PERMIT:-/}" ] || exit 1
unset GITEXT_PERMIT
exec /bin/sh "$@" 3<&-
"""
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 2
_MAX_LOG_MEGABYTES = 500
_WAITING = "Waiting for other checks to end"


class RunStopped(Exception):
    """Ends a run whose control was told to stop."""


class RunControl:
    """Lets another thread follow one run of checks, and stop it."""

    def __init__(self) -> None:
        self.unfinished: frozenset[str] | None = None
        """The checks that the run has yet to finish, or None until it knows which have no pass."""
        self._stopped = threading.Event()

    def stop(self) -> None:
        """Makes the run end its processes or its wait, record nothing and raise RunStopped."""
        self._stopped.set()

    def raise_if_stopped(self) -> None:
        if self._stopped.is_set():
            raise RunStopped


class Job(Value):
    """A shell command, with all that is needed to start it."""

    name: str
    command: str
    root: str
    environment: dict[str, str]
    timeout: float
    secrets: tuple[str, ...] = ()
    """Values that are masked in its log."""
    arguments: tuple[str, ...] = ()
    """What the command finds in "$@"."""
    prints_report: bool = False
    reads_junit: Literal["never", "on failure", "always"] = "never"
    """When its JUnit XML report is read. Unless that is never, it gets $GITEXT_REPORT."""
    turn: Turn | None = None
    """What it must wait for. Only checks have one."""
    is_traced: bool = True
    """Whether it gets a TMPDIR of its own and a trace of its git commands, and its daemons are looked for."""


class Outcome(Value):
    """How a job ended."""

    fault: str
    """A sentence on why it failed, or "" if it succeeded."""
    seconds: float
    log: str
    tail: str
    status: int | None = None
    """The exit status, or None if gitext ended the command for breaking a limit."""
    timed_out: bool = False
    report: str | None = None
    """The file that holds standard output, for a job that prints a report. The log then has only the rest."""
    used_git: bool = False
    """Whether it ran git in its work tree, and so may have read history."""
    cases: tuple[Case, ...] = ()
    """The tests in its JUnit XML report, if that was read."""


def run(
    project: Project,
    jobs: Sequence[Job],
    slots: Slots | None = None,
    control: RunControl | None = None,
    may_go_on: Callable[[str, Outcome], bool] | None = None,
) -> dict[str, Outcome]:
    """Runs the jobs and returns each one's outcome by its name. Without slots, they run one after another.

    `may_go_on` hears of each job as it ends. If it says no, the other jobs are ended, and have no outcome.
    """
    outcomes = {}
    with _Scheduler(project, jobs, slots) as scheduler:
        while scheduler.has_work:
            _raise_if_stopped(control)
            if ended := scheduler.advance():
                name, outcome = ended
                outcomes[name] = outcome
                if may_go_on and not may_go_on(name, outcome):
                    break
    return outcomes


def wait_for_slot(project: Project, slots: Slots, control: RunControl | None = None) -> None:
    """Blocks until `slots` holds one slot."""
    _raise_if_stopped(control)
    if not slots.hold(1):
        project.listener.progress(_WAITING)
    while not slots.hold(1):
        _raise_if_stopped(control)
        time.sleep(_POLL_SECONDS)


def _raise_if_stopped(control: RunControl | None) -> None:
    if control:
        control.raise_if_stopped()


class _Scheduler:
    """Takes each job of one `run` through three stages: waiting, running, and finished but not yet cleaned up."""

    def __init__(self, project: Project, jobs: Sequence[Job], slots: Slots | None) -> None:
        self._project = project
        self._slots = slots
        self._waiting = list(jobs)
        self._running: list[_Process] = []
        self._finished: list[_Process] = []
        self._exits: queue.SimpleQueue[_Process] = queue.SimpleQueue()
        self._announced: list[str] | None = None

    def __enter__(self) -> _Scheduler:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stop_everything()

    @property
    def has_work(self) -> bool:
        return bool(self._waiting or self._running)

    def advance(self) -> tuple[str, Outcome] | None:
        """Starts the jobs that can start, and waits a moment. If one ends, returns its name and outcome."""
        for process in self._running:
            process.raise_if_preempted()
        self._start_jobs()
        self._announce_progress()
        for process in self._running:
            process.enforce_limits()
        return self._collect_next_exit()

    def _start_jobs(self) -> None:
        """Starts each waiting job that can get both a slot and its turn."""
        room = self._slots.hold(len(self._running) + len(self._waiting)) if self._slots else 1
        for job in list(self._waiting):
            if len(self._running) >= room:
                # Whoever stands back for this job's turn may hold the slot that it needs.
                _release_turn(job)
            elif job.turn is None or job.turn.take():
                self._running.append(_Process(self._project, job, self._exits))
                self._waiting.remove(job)
        if self._slots and len(self._running) < room:
            self._slots.hold_while_waiting(len(self._running))

    def _announce_progress(self) -> None:
        names = [process.job.name for process in self._running]
        if names != self._announced:
            self._project.listener.progress(f"Running {some(names)}" if names else _WAITING)
            self._announced = names

    def _collect_next_exit(self) -> tuple[str, Outcome] | None:
        """Waits a moment for a process to exit. If one does, this frees its slot and returns its outcome."""
        try:
            exited = self._exits.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            return None
        exited.raise_if_preempted()
        self._running.remove(exited)
        self._finished.append(exited)
        outcome = exited.finish()
        others_running = bool(self._running)
        self._finished = [process for process in self._finished if not process.clean_up(others_running=others_running)]
        if self._slots:
            # Letting go between checks is what lets a landing go first.
            self._slots.hold(len(self._running))
        return exited.job.name, outcome

    def _stop_everything(self) -> None:
        """Ends whatever still runs, and gives up every turn."""
        for process in self._running:
            process.terminate()
        deadline = time.monotonic() + _GRACE_SECONDS
        for process in self._running:
            process.end(deadline)
        for process in (*self._running, *self._finished):
            process.clean_up(others_running=False)
        for job in self._waiting:
            _release_turn(job)


class _Process:
    """A job that has started, in a process group of its own. When its shell exits, it puts itself in `exits`."""

    def __init__(self, project: Project, job: Job, exits: queue.SimpleQueue[_Process]) -> None:
        self.job = job
        self._started = time.monotonic()
        self._timed_out = False
        self._printed_too_much = False
        self._kill_at: float | None = None
        # A check may run beside other checks, and beside a server on its worktree's own ports.
        self._ports = PortLease(project) if job.turn else None
        self._folder = RunFolder(job.environment)
        self._output = JobOutput(logs.new_path(project, job.name), job.secrets, has_report=job.prints_report)
        self._exited = threading.Event()
        is_check = job.reads_junit != "never"
        report = runner_variables.build_variables(self._folder.report, job.arguments) if is_check else {}
        turn = job.turn.variables if job.turn else {}
        ports = self._ports.variables if self._ports else {}
        tracing = self._folder.variables if job.is_traced else {}
        self._shell = subprocess.Popen(
            # The word after the command is its $0.
            ["/bin/sh", "-c", _WATCHED, "sh", *scripts.shell_arguments(job.command), "/bin/sh", *job.arguments],
            cwd=job.root,
            env=job.environment | tracing | report | turn | ports,
            stdin=subprocess.PIPE,
            stdout=self._output.stdout,
            stderr=self._output.stderr,
            start_new_session=True,
        )
        threading.Thread(target=self._report_exit, args=[exits], daemon=True).start()

    def raise_if_preempted(self) -> None:
        if self.job.turn:
            self.job.turn.raise_if_lost()

    def enforce_limits(self) -> None:
        """Sends SIGTERM once the job has run too long or printed too much, and SIGKILL if it then lingers."""
        now = time.monotonic()
        if self._kill_at is not None:
            if now > self._kill_at:
                self._signal_group(signal.SIGKILL)
        elif self._shell.returncode is None:
            overtime = now - self._started - self.job.timeout
            # If gitext was stopped, the shell may have exited in good time, and its thread has yet to say so.
            self._timed_out = overtime > 0 and not self._exited.wait(min(overtime, _GRACE_SECONDS))
            self._printed_too_much = self._output.largest_size() > _MAX_LOG_MEGABYTES << 20
            if self._timed_out or self._printed_too_much:
                self._kill_at = now + _GRACE_SECONDS
                self.terminate()

    def terminate(self) -> None:
        self._signal_group(signal.SIGTERM)

    def end(self, deadline: float = 0) -> int:
        """Waits until the shell exits or the deadline comes, kills the rest of its group, and returns its status."""
        self._exited.wait(max(deadline - time.monotonic(), 0))
        self._signal_group(signal.SIGKILL)
        assert self._shell.stdin
        self._shell.stdin.close()
        self._output.close()
        if self._ports:
            self._ports.release()
        return self._shell.wait()

    def finish(self) -> Outcome:
        """Returns the outcome of a job whose shell has exited."""
        status = self.end()
        seconds = round(time.monotonic() - self._started, 3)
        fault = self._describe_fault(status)
        is_wanted = self.job.reads_junit == "always" or (self.job.reads_junit == "on failure" and bool(fault))
        return Outcome(
            fault=fault,
            seconds=seconds,
            log=self._output.log,
            tail=logs.tail(self._output.log) if fault else "",
            status=None if self._timed_out or self._printed_too_much else status,
            timed_out=self._timed_out,
            report=self._output.report,
            used_git=self._folder.saw_git_in(self.job.root),
            cases=tuple(junit.read_cases(self._folder.read_report(), self.job.secrets)) if is_wanted else (),
        )

    def clean_up(self, *, others_running: bool) -> bool:
        """Deletes a finished job's folder and gives up its turn. Returns False if that has to wait.

        A check's daemon would answer the next run in place of that run's own, so it is ended. That waits while the
        gate's other checks run, as they may be using the same build server.
        """
        self._folder.delete_report()
        if self.job.is_traced and self._folder.find_daemons(self._shell.pid):
            if self.job.turn is None or self.job.turn.is_concurrent:
                # A job that may overlap other runs may leave a daemon, which still needs its TMPDIR.
                _release_turn(self.job)
                return True
            if others_running:
                return False
            self._folder.end_daemons(self._shell.pid)
        self._folder.delete()
        _release_turn(self.job)
        return True

    def _describe_fault(self, status: int) -> str:
        if self._timed_out:
            return f"{self.job.name} timed out after {self.job.timeout:g} s."
        if self._printed_too_much:
            return f"{self.job.name} printed more than the limit of {_MAX_LOG_MEGABYTES} MB."
        if status < 0:
            return f"{self.job.name} was ended by signal {-status}."
        return f"{self.job.name} exited with status {status}." if status else ""

    def _report_exit(self, exits: queue.SimpleQueue[_Process]) -> None:
        self._shell.wait()
        self._exited.set()
        exits.put(self)

    def _signal_group(self, number: int) -> None:
        # macOS answers with a permission error for a group in which only zombies are left.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._shell.pid, number)


def _release_turn(job: Job) -> None:
    if job.turn:
        job.turn.release()
