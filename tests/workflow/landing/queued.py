"""Steps for tests that look at the queue while branches wait in it."""

import os
from contextlib import contextmanager

from gitext.locks import Lock
from tests.scratch import wait_until


class HeldCheck:
    """A check that goes on running until it is let go, and then fails if there is a file named `broken`."""

    def __init__(self, folder):
        self._started, self._released = folder / "check-started", folder / "check-released"
        wait = f"touch {self._started}; until test -e {self._released}; do sleep 0.05; done"
        self.config = f"[checks.test]\nrun = '{wait}; test ! -e broken'\n"

    def wait_for_start(self):
        wait_until(self._started.exists)

    def release(self):
        self._released.touch()

    def hold_again(self):
        self._started.unlink()
        self._released.unlink()


@contextmanager
def no_lander(repo):
    """Keeps a lander from starting, so that what is queued meanwhile is left with none, as in a sandbox."""
    with Lock(str(repo.path / f".git/gitext/locks/lander-{os.geteuid()}")):
        yield


def find_status(repo, name):
    return next(worktree for worktree in repo.json("status").result["worktrees"] if worktree["name"] == name)


def wait_for_outcome(repo, name):
    wait_until(lambda: find_status(repo, name)["outcome"])
    return find_status(repo, name)["outcome"]
