"""Commands that run as a shell's jobs do, so that Ctrl-Z stops them."""

import contextlib
import os
import signal
import subprocess

import pytest

from gitext import job_control
from tests.scratch import Running


class Job(Running):
    def signal(self, number):
        os.killpg(self.process.pid, number)

    def is_stopped(self):
        return job_control.is_stopped(self.process.pid)

    def resume(self, check=True):
        self.signal(signal.SIGCONT)
        return self.wait(check)


class Jobs:
    def __init__(self):
        self.started = []

    def start(self, checkout, *arguments, program="git-repo", stderr=subprocess.PIPE):
        # In a session of its own the group would be an orphan, for which the system drops SIGTSTP.
        process = subprocess.Popen(
            [program, *map(str, arguments)],
            cwd=checkout.path,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            process_group=0,
        )
        self.started.append(Job(process))
        return self.started[-1]


@pytest.fixture
def jobs():
    """Starts jobs, and kills those that the test leaves."""
    jobs = Jobs()
    yield jobs
    for job in jobs.started:
        if job.process.poll() is None:
            job.signal(signal.SIGKILL)
            job.wait(check=False)


@pytest.fixture
def full_pipe():
    """Both ends of a pipe on which the next write blocks."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writing, bytes(4096))
    os.set_blocking(writing, True)
    yield reading, writing
    os.close(reading)
    os.close(writing)
