import subprocess

import pytest

from gitext.checks.gate import run_gate
from gitext.project.config.model import CheckConfig, Config, WorktreeConfig


@pytest.fixture
def config():
    """Makes a config with one check, called test."""

    def make(run, *, paths=(), timeout=60, **worktree):
        check = CheckConfig(run=run, paths=paths, timeout=timeout)
        return Config(checks={"test": check}, worktree=WorktreeConfig(**worktree))

    return make


@pytest.fixture
def gate(plain, project):
    """Runs a config's one check on HEAD, as finish does."""
    return lambda config: run_gate(project, plain.tip(), config, "finish").results[0]


@pytest.fixture
def tally(tmp_path):
    """A shell command that counts how often it runs."""

    class Tally:
        path = tmp_path / "tally"
        command = f"echo >> {path}"

        @property
        def count(self):
            return len(self.path.read_text()) if self.path.exists() else 0

    return Tally()


@pytest.fixture
def child(tmp_path):
    """A shell command that starts a process which ignores SIGTERM."""

    class Child:
        path = tmp_path / "pid"
        command = f"(trap '' TERM; exec sleep 100) & echo $! > {path}"

        def started(self):
            return self.path.exists() and self.path.read_text().strip()

        def ended(self):
            state = subprocess.run(["ps", "-o", "stat=", "-p", self.started()], capture_output=True, text=True).stdout
            return state.strip()[:1] in ("", "Z")

    return Child()
