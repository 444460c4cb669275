"""Clients that are stopped, or cannot print, while they hold a lock."""

import os
import signal

import psutil
import pytest

from gitext.locks import is_held
from tests.scratch import wait_until


@pytest.fixture
def adding(repo, jobs, tmp_path):
    """A `worktree add` that holds its name's lock, and waits in a hook of the user's until `go` exists."""
    hook = repo.path / ".git/hooks/post-checkout"
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/begun; until test -e {tmp_path}/go; do sleep 0.05; done\n")
    hook.chmod(0o755)
    job = jobs.start(repo, "worktree", "add", "slow")
    wait_until((tmp_path / "begun").exists)
    return job


def test_ctrl_z_takes_effect_once_the_lock_is_free(repo, adding, tmp_path):
    adding.signal(signal.SIGTSTP)
    (tmp_path / "go").touch()

    wait_until(adding.is_stopped)

    assert not is_held(str(repo.path / ".git/gitext/locks/worktree/slow"))
    assert adding.resume().status == 0


def test_a_job_that_is_resumed_before_the_lock_is_free_does_not_stop(adding, tmp_path):
    children = psutil.Process(adding.process.pid).children()
    adding.signal(signal.SIGTSTP)
    wait_until(lambda: psutil.Process(adding.process.pid).num_threads() > 1 and children[-1].status() != "stopped")
    adding.signal(signal.SIGCONT)

    (tmp_path / "go").touch()

    assert adding.wait().status == 0


def test_a_waiter_is_told_which_stopped_process_holds_the_lock_and_how_to_wake_it(repo, adding, jobs, tmp_path):
    adding.signal(signal.SIGSTOP)
    (tmp_path / "go").touch()
    removing = jobs.start(repo, "worktree", "remove", "slow")

    told = removing.process.stderr.readline()

    assert f"the worktree/slow lock. Process {adding.process.pid} holds it and is stopped" in told
    repo.run("sh", "-c", told.partition(": ")[2])
    assert (adding.wait().status, removing.wait().status) == (0, 0)


@pytest.mark.parametrize("name", ["records", "deleting-refs"])
def test_a_landing_goes_around_a_stopped_holder_of_a_lock_that_only_spares_work(repo, jobs, name):
    change = repo.worktree("change").commit({"a.txt": "one"})
    script = (
        "import os, signal, sys; from gitext.locks import Lock; "
        "Lock(sys.argv[1], print).acquire(); os.kill(os.getpid(), signal.SIGSTOP)"
    )
    holder = jobs.start(repo, "-c", script, repo.path / ".git/gitext/locks" / name, program="python")
    wait_until(holder.is_stopped)

    assert change.finish().result["removed"]
    assert repo.notes("landings", "main")


def test_a_check_whose_output_nobody_reads_delays_no_landing(plain, jobs, full_pipe, tmp_path):
    repo = plain.adopt(f'max_parallel_checks = 1\n[checks.test]\nrun = "touch {tmp_path}/begun"\n')
    change = repo.worktree("change").commit({"a.txt": "one"})
    reading, writing = full_pipe
    checking = jobs.start(repo, "check", "--clean", stderr=writing)
    wait_until((tmp_path / "begun").exists)

    change.finish()

    printed = b""
    while b"Running test" not in printed:
        printed += os.read(reading, 1 << 20)
    assert checking.wait().status == 0
