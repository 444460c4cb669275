"""Runs the program in a fork of a Python that has imported it already, as imports are half of a short command.

Git, the hooks and whatever else the program starts are real processes either way. GITEXT_TEST_SPAWN=1 starts the
installed program for every command.
"""

import multiprocessing
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

from gitext.__main__ import main

PROGRAM = os.path.join(os.path.dirname(sys.executable), "git-repo")

# Python reads these as it starts, which a fork has done already.
_READ_AT_START = ("LANG", "LC_", "PYTHON", "TZ")

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, "tests.warmed_up"])


def can_stand_in(environment):
    """Says whether a fork would behave as the `git-repo` that this environment starts."""
    at_start = {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}
    is_same_program = shutil.which("git-repo", path=environment.get("PATH")) == PROGRAM
    return is_same_program and at_start == {"LANG": "C.UTF-8"} and not environment.get("GITEXT_TEST_SPAWN")


def run(folder, words, environment, stdin, timeout):
    """Returns the program's exit status, and the bytes that it wrote to each of its two streams."""
    (their_in, our_in), (our_out, their_out), (our_err, their_err) = (_forks.Pipe(duplex=False) for _ in range(3))
    theirs = (their_in, their_out, their_err)
    fork = _forks.Process(target=_become_program, args=(str(folder), words, environment, theirs))
    fork.start()
    for end in theirs:
        end.close()
    pool = ThreadPoolExecutor(3)
    pool.submit(_write_all, our_in, stdin)
    outputs = [pool.submit(_read_all, end) for end in (our_out, our_err)]
    pool.shutdown(wait=False)
    try:
        stdout, stderr = (output.result(timeout) for output in outputs)
        fork.join(timeout)
    finally:
        fork.kill()
    return fork.exitcode, stdout, stderr


def _write_all(end, content):
    with end, open(end.fileno(), "wb", closefd=False) as stream:
        stream.write(content)


def _read_all(end):
    with end, open(end.fileno(), "rb", closefd=False) as stream:
        return stream.read()


def _become_program(folder, words, environment, streams):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.stdin.close()
    for number, end in enumerate(streams):
        os.dup2(end.fileno(), number)
        end.close()
    sys.stdin = open(0, encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: SIM115 - open to the end
    sys.argv = [PROGRAM, *words]
    main()
