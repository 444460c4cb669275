"""Starts git, feeds it its input and collects its output."""

from __future__ import annotations

import os
import select
import selectors
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, cast

from gitext.errors import EnvironmentFailure
from gitext.value import Value

_EXIT_POLL_SECONDS = 0.05
_USUAL_PIPE = 1 << 16
_LARGEST_PIPE = 1 << 20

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

_VERSIONS_BY_PATH: dict[str | None, tuple[int, int]] = {}


class GitError(EnvironmentFailure):
    """A git command failed. The error quotes git, and names the lock file if one was the cause."""

    def __init__(self, command: str, complaint: str) -> None:
        lines = [line for line in complaint.splitlines() if line.strip() and not line.startswith("hint:")]
        cause = lines[0].removeprefix("fatal: ").removeprefix("error: ") if lines else "it gave no reason"
        lock = _find_lock(complaint)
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


def _find_lock(complaint: str) -> str | None:
    """Returns the lock file that stopped git. Git may speak any language, so this looks for a path that exists."""
    for line in complaint.splitlines():
        # For its config, git names the file and not the lock.
        endings = (line.rpartition(ending) for ending in (".lock", "/config"))
        for text in (f"{before}{found.removesuffix('.lock')}.lock" for before, found, _ in endings if found):
            paths = (text[start:] for start, character in enumerate(text) if character == "/")
            if lock := next(filter(os.path.isfile, paths), None):
                return lock
    return None


class Finished(Value):
    """The exit status and the output of a git that has ended."""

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


class Git:
    """A running git. A `sheltered` one has its own process group, so a signal to ours does not reach it."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str], *, sheltered: bool = False) -> None:
        try:
            self._child = subprocess.Popen(
                ["git", *arguments],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                # Git inherits the locks that must be held for as long as it runs.
                close_fds=False,
                process_group=0 if sheltered else None,
            )
        except FileNotFoundError:
            raise EnvironmentFailure(
                "GIT_MISSING", "git is not on PATH.", remediation="Install git 2.39 or later."
            ) from None
        self.pid = self._child.pid
        self.stdin = cast("IO[bytes]", self._child.stdin)
        self.stdout = cast("IO[bytes]", self._child.stdout)
        self.stderr = cast("IO[bytes]", self._child.stderr)

    @property
    def has_ended(self) -> bool:
        return self._child.poll() is not None

    def kill(self) -> None:
        with self._child:
            self._child.kill()

    def finish(self, stdin: bytes = b"") -> Finished:
        """Feeds git the rest of its input, and collects what it prints until it ends.

        `Popen.communicate` would also wait for standard error to close. Git hands that pipe to its hooks, and a job
        that a hook leaves in the background holds it for as long as it runs.
        """
        unsent = memoryview(stdin)
        received = {self.stdout: bytearray(), self.stderr: bytearray()}
        with selectors.PollSelector() as pipes:
            pipes.register(self.stdin, selectors.EVENT_WRITE, self.stdin)
            for pipe in received:
                pipes.register(pipe, selectors.EVENT_READ, pipe)
            has_ended = False
            while pipes.get_map() and not has_ended:
                # Once git has ended, one more read gets all that it wrote.
                has_ended = self.stdin.closed and self.stdout.closed and self.has_ended
                for ready, _ in pipes.select(0 if has_ended else _EXIT_POLL_SECONDS):
                    if ready.data is self.stdin:
                        unsent = self._send(unsent)
                        is_done = not unsent
                    else:
                        chunk = os.read(ready.fd, _LARGEST_PIPE if has_ended else _USUAL_PIPE)
                        received[ready.data] += chunk
                        is_done = not chunk
                    if is_done:
                        pipes.unregister(ready.data)
                        ready.data.close()
        self.stderr.close()
        stdout, stderr = map(bytes, received.values())
        return Finished(status=self._child.wait(), stdout=stdout, stderr=os.fsdecode(stderr))

    def _send(self, unsent: memoryview) -> memoryview:
        """Writes as much as a ready pipe takes without blocking, and returns the rest."""
        try:
            return unsent[self.stdin.write(unsent[: select.PIPE_BUF]) :]
        except BrokenPipeError:
            return unsent[:0]


def version() -> tuple[int, int]:
    """Returns the major and minor version of the git on PATH."""
    path = os.environ.get("PATH")
    if path not in _VERSIONS_BY_PATH:
        major, minor = Git(["version"], os.environ).finish().text.split()[2].split(".")[:2]
        _VERSIONS_BY_PATH[path] = int(major), int(minor)
    return _VERSIONS_BY_PATH[path]


def environment_without(*names: str) -> dict[str, str]:
    """Returns this process's environment less these variables."""
    return {name: value for name, value in os.environ.items() if name not in names}


def as_lines(items: Iterable[str]) -> bytes:
    """Encodes the input of a command that was given `--stdin`."""
    return os.fsencode("".join(f"{item}\n" for item in items))


def as_fields(items: Iterable[str]) -> bytes:
    """Encodes the input of a command that was given `--stdin` and `-z`."""
    return os.fsencode("".join(f"{item}\0" for item in items))


def c_quoted(path: str) -> str:
    """Quotes a path for a command that has no `-z`."""
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
