"""Starts git and talks to it.

This uses `posix_spawn` directly because importing `subprocess` takes longer than everything else that a hook does.
"""

from __future__ import annotations

import _thread
import os
import select
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gitext.errors import EnvironmentFailure
from gitext.value import Value

# Python ignores SIGPIPE, and a child would inherit that.
_SIGPIPE = 13
_SIGKILL = 9
_PATIENCE_MILLISECONDS = 50

# What `git rev-parse --local-env-vars` lists. Hooks inherit these, and they aim a child's git at the hook's repository.
LOCATION_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_CONFIG",
)
LOCAL_VARIABLES = (
    *LOCATION_VARIABLES,
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_CONFIG_PARAMETERS",
    "GIT_CONFIG_COUNT",
    "GIT_GRAFT_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
)


class GitError(EnvironmentFailure):
    def __init__(self, command: str, complaint: str) -> None:
        lines = [line for line in complaint.splitlines() if line.strip() and not line.startswith("hint:")]
        cause = lines[0].removeprefix("fatal: ").removeprefix("error: ") if lines else "it gave no reason"
        lock = _lock_in(complaint)
        remediation = "Fix that, then run the same command again."
        if lock:
            remediation = f"Run this again when the git that holds the lock is done. If none is running, delete {lock}"
        super().__init__(
            "GIT_FAILED",
            f"git {command} failed: {cause}",
            details=lines[1:20],
            remediation=remediation,
            fields={"command": command, "stderr": complaint, **({"lock": lock} if lock else {})},
            retryable=bool(lock) or ".lock" in complaint,
        )


def _lock_in(complaint: str) -> str | None:
    """The lock file that stood in git's way. Git may speak any language, so this looks for a path that is there."""
    for line in complaint.splitlines():
        # For its config, git names the file and not the lock.
        endings = (line.rpartition(ending) for ending in (".lock", "/config"))
        for text in (f"{before}{found.removesuffix('.lock')}.lock" for before, found, _ in endings if found):
            paths = (text[start:] for start, character in enumerate(text) if character == "/")
            if lock := next(filter(os.path.isfile, paths), None):
                return lock
    return None


class Finished(Value):
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.stdout).removesuffix("\n")

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n") if self.stdout else []

    @property
    def fields(self) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.stdout).split("\0")[:-1]


_SPARE: set[Git] = set()
_STARTING = _thread.allocate_lock()


class Git:
    """A running git. A `sheltered` one has its own process group, so a signal to ours does not reach it."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str], *, sheltered: bool = False) -> None:
        # On macOS a new pipe can be inherited for a moment, and another thread's git would then keep it open.
        with _STARTING:
            self._start(arguments, environment, sheltered=sheltered)

    def _start(self, arguments: Sequence[str], environment: Mapping[str, str], *, sheltered: bool) -> None:
        child_input, self.input = os.pipe()
        self.output, child_output = os.pipe()
        self.errors, child_errors = os.pipe()
        ends = (child_input, child_output, child_errors)
        actions = [(os.POSIX_SPAWN_DUP2, end, target) for target, end in enumerate(ends)]
        group: dict[str, Any] = {"setpgroup": 0} if sheltered else {}
        try:
            self.pid = os.posix_spawnp(
                "git", ["git", *arguments], environment, file_actions=actions, setsigdef=[_SIGPIPE], **group
            )
        except FileNotFoundError:
            raise EnvironmentFailure(
                "GIT_MISSING", "git is not on PATH.", remediation="Install git 2.39 or later."
            ) from None
        finally:
            for end in ends:
                os.close(end)

    def spare(self) -> Git:
        """Marks a git that only reads, and whose answer may never be wanted."""
        _SPARE.add(self)
        return self

    def finish(self, stdin: bytes = b"") -> Finished:
        """Feeds it the rest of its input, and collects what it prints until it ends."""
        _SPARE.discard(self)
        received: dict[int, list[bytes]] = {self.output: [], self.errors: []}
        events = select.poll()
        for descriptor in received:
            events.register(descriptor, select.POLLIN)
        events.register(self.input, select.POLLOUT)
        os.set_blocking(self.input, False)
        unsent = memoryview(stdin)
        still_open = {self.input, self.output, self.errors}
        status = None
        while still_open:
            only_errors = still_open == {self.errors}
            if only_errors:
                exited, code = os.waitpid(self.pid, os.WNOHANG)
                if exited:
                    # A job that a hook left running holds this pipe for as long as it likes.
                    status = code
                    received[self.errors] += [os.read(self.errors, 1 << 20)] if events.poll(0) else []
                    os.close(self.errors)
                    break
            for descriptor, _ in events.poll(_PATIENCE_MILLISECONDS if only_errors else None):
                if descriptor == self.input:
                    unsent = self._send(unsent)
                    ended = not unsent
                else:
                    received[descriptor].append(os.read(descriptor, 1 << 16))
                    ended = not received[descriptor][-1]
                if ended:
                    events.unregister(descriptor)
                    os.close(descriptor)
                    still_open.remove(descriptor)
        return Finished(
            status=os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1] if status is None else status),
            stdout=b"".join(received[self.output]),
            stderr=os.fsdecode(b"".join(received[self.errors])),
        )

    def _send(self, unsent: memoryview) -> memoryview:
        try:
            return unsent[os.write(self.input, unsent) :]
        except BlockingIOError:
            return unsent
        except BrokenPipeError:
            return unsent[:0]


def end_spare() -> None:
    """For a process that is about to end. In a container with no init, a child that outlives it stays a zombie."""
    spare = [git.pid for git in list(_SPARE)]
    _SPARE.clear()
    for pid in spare:
        os.kill(pid, _SIGKILL)
    for pid in spare:
        os.waitpid(pid, 0)


_VERSIONS: dict[str | None, tuple[int, int]] = {}


def version() -> tuple[int, int]:
    path = os.environ.get("PATH")
    if path not in _VERSIONS:
        major, minor = Git(["version"], os.environ).finish().text.split()[2].split(".")[:2]
        _VERSIONS[path] = int(major), int(minor)
    return _VERSIONS[path]


def as_lines(items: Iterable[str]) -> bytes:
    """The input of a command that was given `--stdin`."""
    return os.fsencode("".join(f"{item}\n" for item in items))


def as_fields(items: Iterable[str]) -> bytes:
    """The same, for one that was also given `-z`."""
    return os.fsencode("".join(f"{item}\0" for item in items))


def c_quoted(path: str) -> str:
    """A path for a command that has no `-z`."""
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
