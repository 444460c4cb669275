"""The landing queues that a stream of branches is sent to, each in a repository of its own."""

from __future__ import annotations

import shlex
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

import tomlkit

from contrib.benchmarks import landing, projects, tools
from contrib.sandbox import Folder, expect

PLAIN_CHECK = ("pytest", "-q", "-x")
CONFIG = ".repo/config.toml"
MOST_SECONDS = 600


@dataclass(frozen=True)
class Answer:
    """What a caller learned of its branch, and when, in seconds since the epoch."""

    has_landed: bool
    time: float


class GitextQueue:
    """Has the config that `init` writes, and `settings` in each check. Callers are killed after `patience` seconds."""

    def __init__(
        self, scratch: Folder, files: Mapping[str, str], settings: Mapping[str, object], patience: float = MOST_SECONDS
    ) -> None:
        self.repository = self.destination = projects.published(scratch, "project", files)
        self.patience = patience
        self.repository.run("git-repo", "init")
        config = tomlkit.parse((self.repository.path / CONFIG).read_text())
        for check in config["checks"].values():
            check.update(settings)
        self.repository.commit({CONFIG: tomlkit.dumps(config)}, "chore: adopt gitext")

    def add(self, name: str) -> Folder:
        return self.repository / self.repository.run("git-repo", "worktree", "add", name).stdout.strip()

    def land(self, name: str) -> Answer:
        deadline = time.monotonic() + MOST_SECONDS
        while True:
            finish = self.repository.start("git-repo", "worktree", "finish", name)
            outcome = finish.wait(status=None) if finish.ends_within(self.patience) else finish.kill()
            if outcome.status >= 0:
                expect(outcome.status in (0, 1), f"{name} to land or be refused, not {outcome}")
                return Answer(has_landed=outcome.status == 0, time=time.time())
            expect(time.monotonic() < deadline, f"an answer for {name} within {MOST_SECONDS} s")


class MergetrainQueue:
    """Runs mergetrain's daemon whenever a branch waits, without the pause that it makes between its turns."""

    def __init__(self, scratch: Folder, files: Mapping[str, str]) -> None:
        config = landing.mergetrain_config(shlex.join(PLAIN_CHECK))
        self.repository = projects.published(scratch, "project", {**files, **config})
        self.destination = scratch / self.repository.git("remote", "get-url", "origin")
        self._program = tools.python_peers() / landing.MERGETRAIN
        self._daemon = threading.Lock()
        self._enqueued: list[str] = []
        self._handled: set[str] = set()

        # A branch may land long before the daemon's turn ends. The age of a file named after each tip says when.
        self._tips = scratch.path / "tips"
        self._tips.mkdir()
        hook = self.destination.path / "hooks" / "post-receive"
        stamp = f'if [ "$ref" = refs/heads/main ]; then : > {shlex.quote(str(self._tips))}/"$new"; fi'
        hook.write_text(f"#!/bin/sh\nwhile read -r old new ref; do {stamp}; done\n")
        hook.chmod(0o755)

    def add(self, name: str) -> Folder:
        self.repository.git("pull", "--quiet", "--ff-only")
        return projects.plain_worktree(self.repository, name)

    def land(self, name: str) -> Answer:
        worktree = self.repository / ".worktrees" / name
        worktree.run(self._program, "enqueue", "--auto", "--task", name, "--branch", f"wt/{name}")
        self._enqueued.append(name)
        with self._daemon:
            if name not in self._handled:
                self._handled.update(self._enqueued)
                self.repository.run(self._program, "daemon", "--once", status=None)

        commit = worktree.git("rev-parse", "HEAD")
        if commit not in self.destination.git("rev-list", "main").split():
            return Answer(has_landed=False, time=time.time())
        later = {commit, *self.destination.git("rev-list", "--ancestry-path", f"{commit}..main").split()}
        return Answer(
            has_landed=True, time=min(tip.stat().st_mtime for tip in self._tips.iterdir() if tip.name in later)
        )
