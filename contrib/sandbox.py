"""Scratch repositories under a scratch HOME, so that the demo and the benchmarks touch nothing of the user's."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

Word = str | Path

GIT_CONFIG = """\
[user]
name = Sandbox
email = sandbox@example.com
[init]
defaultBranch = main
[gc]
auto = 0
[maintenance]
auto = false
"""


class Unexpected(Exception):
    """A command did not have the outcome that it should."""


def expect(holds: object, expectation: str) -> None:
    if not holds:
        raise Unexpected(f"Expected {expectation}.")


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen[str]

    def wait(self, *, status: int | None = 0, stdin: str = "") -> Outcome:
        """Raises Unexpected unless the command exits with `status`; None accepts any."""
        stdout, stderr = self.process.communicate(stdin or None)
        if status not in (None, self.process.returncode):
            raise Unexpected(f"{self.process.args!r} exited {self.process.returncode}, not {status}.\n{stdout}{stderr}")
        return Outcome(self.process.returncode, stdout, stderr)

    def ends_within(self, seconds: float) -> bool:
        """Gives the command that long to end. Its output is kept for `wait`."""
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=seconds)
        return self.process.returncode is not None

    def kill(self) -> Outcome:
        self.process.kill()
        return self.wait(status=None)


@dataclass(frozen=True)
class Folder:
    """A place to run commands in: the sandbox itself, a repository or a worktree."""

    path: Path
    environment: Mapping[str, str]

    def __truediv__(self, name: Word) -> Folder:
        return Folder(self.path / name, self.environment)

    def with_programs(self, *folders: Path) -> Folder:
        """Returns the same place with these folders leading its PATH."""
        search_path = os.pathsep.join([*map(str, folders), self.environment["PATH"]])
        return Folder(self.path, {**self.environment, "PATH": search_path})

    def start(self, *command: Word) -> Running:
        pipe = subprocess.PIPE
        return Running(
            subprocess.Popen(
                command, cwd=self.path, env=self.environment, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8"
            )
        )

    def run(self, *command: Word, status: int | None = 0, stdin: str = "") -> Outcome:
        return self.start(*command).wait(status=status, stdin=stdin)

    def git(self, *arguments: Word, stdin: str = "") -> str:
        return self.run("git", *arguments, stdin=stdin).stdout.rstrip("\n")

    def repository(self, name: str, *options: str) -> Folder:
        self.git("init", "--quiet", *options, name)
        return self / name

    def stage(self, files: Mapping[str, str]) -> Folder:
        for name, text in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="surrogateescape")
        self.git("add", "--", *files)
        return self

    def commit(self, files: Mapping[str, str], message: str) -> Folder:
        self.stage(files).git("commit", "--quiet", "--message", message)
        return self

    def list_processes(self, matches: Callable[[psutil.Process], bool]) -> list[psutil.Process]:
        """Lists the sandbox's processes that match. Its HOME marks even the detached ones."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("HOME") == self.environment["HOME"] and matches(process):
                    found.append(process)
        return found

    def kill_processes(self, matches: Callable[[psutil.Process], bool] = lambda process: True) -> int:
        """Kills the processes that `list_processes` finds, and returns their number."""
        found = self.list_processes(matches)
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return len(found)


@contextmanager
def sandbox(programs: Path) -> Iterator[Folder]:
    """An empty folder that is deleted afterwards. `programs` leads the PATH of every command in it."""
    with tempfile.TemporaryDirectory(prefix="gitext-") as name, scratch_home(Path(name).resolve(), programs) as root:
        yield root


@contextmanager
def scratch_home(root: Path, programs: Path) -> Iterator[Folder]:
    """Gives the folder a HOME of its own. No process that was started there outlives the block, not even a lander."""
    home = root / "home"
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(GIT_CONFIG)
    environment = {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(programs), os.environ.get("PATH", os.defpath)]),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    scratch = Folder(root, environment)
    try:
        yield scratch
    finally:
        # One of them may start another before it dies.
        while scratch.kill_processes():
            time.sleep(0.05)
