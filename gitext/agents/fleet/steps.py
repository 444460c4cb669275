"""Runs one slow step of `work` in a forked process, so that many go on at once and none pays for starting Python.

Threads would not do: git inherits the locks that must outlive a killed command, and it would inherit other threads'.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import signal
from collections.abc import Callable, Iterable

from gitext.git import objects
from gitext.locks import Lock
from gitext.project.console import explain_exception
from gitext.project.project import Listener, Project

# Escaped as JSON, a message of this length still fits into the smallest pipe, which is that of macOS.
_LONGEST_MESSAGE = 1300


class Step:
    """A forked process that calls `action`. It goes on to the end if `work` is killed."""

    def __init__(self, project: Project, action: Callable[[Project], None], foreign_locks: Iterable[Lock]) -> None:
        """`foreign_locks` are those of the parent's that the step must not hold."""
        self.progress = ""
        self._unread = b""
        self._messages, writer = os.pipe()
        for end in (self._messages, writer):
            os.set_blocking(end, False)
        self._process = os.fork()
        if self._process:
            os.close(writer)
            return
        try:
            os.close(self._messages)
            for lock in foreign_locks:
                lock.release()
            _run_in_child(project, action, _PipeListener(writer))
        finally:
            os._exit(0)

    def poll(self, warn: Callable[[str], None]) -> bool:
        """Passes on what the step has said, and tells whether it has ended."""
        has_ended = os.waitpid(self._process, os.WNOHANG)[0] != 0
        with contextlib.suppress(BlockingIOError):
            self._unread += os.read(self._messages, 1 << 16)
        *lines, self._unread = self._unread.split(b"\n")
        for line in filter(None, lines):
            try:
                is_warning, text = json.loads(line)
            except ValueError:
                # The pipe was full, and took only the start of this message.
                continue
            if is_warning:
                warn(text)
            else:
                self.progress = text
        if has_ended:
            os.close(self._messages)
        return has_ended

    def interrupt(self) -> None:
        os.kill(self._process, signal.SIGINT)


class _PipeListener(Listener):
    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._step = ""

    def progress(self, text: str) -> None:
        if text != self._step:
            self._step = text
            self._send(text, is_warning=False)

    def warn(self, text: str) -> None:
        self._send(text, is_warning=True)

    def report(self, text: str) -> None:
        self._send(text, is_warning=True)

    def _send(self, text: str, *, is_warning: bool) -> None:
        message = json.dumps([is_warning, text[:_LONGEST_MESSAGE]])
        # `work` may be gone or stopped, which must not hold the step up. The first line break ends a cut message.
        with contextlib.suppress(OSError):
            os.write(self._pipe, f"\n{message}\n".encode())


def _run_in_child(parents: Project, action: Callable[[Project], None], listener: Listener) -> None:
    # The collector would close the parent's readers.
    gc.freeze()
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    signal.signal(signal.SIGINT, _interrupt_once)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        os.chdir(parents.repo.root or parents.repo.git_dir)
        action(Project(parents.repo.view(parents.repo.git_dir, parents.repo.root), listener))
    except Exception as exception:
        error = explain_exception(exception)
        listener.warn(f"{error.message} {error.remediation}".strip())
    finally:
        objects.close_readers()


def _interrupt_once(*_signal: object) -> None:
    """Both the terminal and `work` pass Ctrl-C on, and the second must not cut the clean-up short."""
    signal.signal(signal.SIGINT, lambda *_signal: None)
    raise KeyboardInterrupt
