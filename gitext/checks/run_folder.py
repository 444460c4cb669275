"""The private folder of one run, which holds its TMPDIR and the trace of the git commands that it started."""

from __future__ import annotations

import contextlib
import os
import time
from typing import TYPE_CHECKING

from gitext import files

if TYPE_CHECKING:
    import psutil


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
        os.mkdir(self._path, 0o700)
        os.mkdir(f"{self._path}/t")
        self.variables = {
            "TMPDIR": f"{self._path}/t",
            "GIT_TRACE2": self._trace,
            "GIT_TRACE2_BRIEF": "1",
            _MARK: self._path,
        }

    def saw_git_in(self, root: str) -> bool:
        """Whether git was started in that work tree, rather than not at all or in a test's own repository."""
        wanted = b"worktree " + os.fsencode(os.path.realpath(root)) + b"\n"
        with contextlib.suppress(FileNotFoundError), open(self._trace, "rb") as trace:
            return wanted in trace
        return False

    def daemons(self) -> list[psutil.Process]:
        """The processes that still have this run's variables, such as a server that left its process group."""
        import psutil

        found = []
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.environ().get(_MARK) == self._path:
                    found.append(process)
        return found

    def end_daemons(self) -> None:
        import psutil

        for end in (psutil.Process.terminate, psutil.Process.kill):
            for process in self.daemons():
                with contextlib.suppress(psutil.Error):
                    end(process)
            # A zombie has no variables, so this does not wait for one in a container that never reaps them.
            deadline = time.monotonic() + _GRACE_SECONDS
            while self.daemons() and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)

    def delete(self) -> None:
        # A container may have left files that belong to root.
        with contextlib.suppress(OSError):
            files.delete(self._path)
