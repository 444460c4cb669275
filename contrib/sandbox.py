"""Scratch repositories under a scratch HOME, so that the demo and the benchmarks touch nothing of the user's."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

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
        stdout, stderr = self.process.communicate(stdin)
        if status not in (None, self.process.returncode):
            raise Unexpected(f"{self.process.args!r} exited {self.process.returncode}, not {status}.\n{stdout}{stderr}")
        return Outcome(self.process.returncode, stdout, stderr)


@dataclass(frozen=True)
class Folder:
    """A place to run commands in: the sandbox itself, a repository or a worktree."""

    path: Path
    environment: Mapping[str, str]

    def __truediv__(self, name: Word) -> Folder:
        return Folder(self.path / name, self.environment)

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
            path.write_text(text, encoding="utf-8")
        self.git("add", "--", *files)
        return self

    def commit(self, files: Mapping[str, str], message: str) -> Folder:
        self.stage(files).git("commit", "--quiet", "--message", message)
        return self


@contextmanager
def sandbox(programs: Path) -> Iterator[Folder]:
    """An empty folder that is deleted afterwards. `programs` leads the PATH of every command in it."""
    with tempfile.TemporaryDirectory(prefix="gitext-") as name:
        yield scratch_home(Path(name).resolve(), programs)


def scratch_home(root: Path, programs: Path) -> Folder:
    home = root / "home"
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(GIT_CONFIG)
    environment = {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(programs), os.environ.get("PATH", os.defpath)]),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    return Folder(root, environment)
