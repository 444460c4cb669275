"""Checks whose command is stopped, killed or slow while others wait for their slot or turn."""

import signal

import pytest

from gitext import job_control
from tests.scratch import wait_until


class Check:
    """A check that hangs where `hangs` exists, until `go` does. It notes each run, and any overlap with a hung one."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "check.py").write_text(
            "import fcntl, os, sys, time\n"
            f"folder = {str(folder)!r}\n"
            "port = open(f'{folder}/port', 'w')\n"
            "fcntl.flock(port, fcntl.LOCK_EX | fcntl.LOCK_NB)\n"
            "if os.path.exists('hangs'):\n"
            "    open('leftover', 'x')\n"
            "    print(os.getpid(), file=open(f'{folder}/runs', 'a'), flush=True)\n"
            "    while not os.path.exists(f'{folder}/go'): time.sleep(0.02)\n"
        )

    def config(self, extra=""):
        return f'max_parallel_checks = 1\n[checks.test]\nrun = "python {self.folder}/check.py"\n{extra}\n'

    @property
    def runs(self):
        runs = self.folder / "runs"
        return list(map(int, runs.read_text().split())) if runs.exists() else []

    def let_go(self):
        (self.folder / "go").touch()


@pytest.fixture
def check(tmp_path):
    return Check(tmp_path)


@pytest.mark.parametrize(("stop", "extra"), [(signal.SIGTSTP, ""), (signal.SIGSTOP, "concurrent = true")])
def test_a_landing_takes_the_turn_of_a_stopped_check_which_then_starts_over(plain, jobs, check, stop, extra):
    repo = plain.adopt(check.config(extra))
    change = repo.worktree("change").commit({"a.txt": "one"})
    checking = jobs.start(repo.worktree("slow").commit({"hangs": ""}), "check", "--clean")
    wait_until(lambda: check.runs)
    checking.signal(stop)

    change.finish()

    assert checking.is_stopped()
    assert not job_control.is_alive(check.runs[0])
    check.let_go()
    assert "starts over" in checking.resume().stderr
    assert len(check.runs) == 2


def test_a_stopped_commit_delays_no_plain_check_and_still_commits(plain, jobs, check):
    repo = plain.adopt(check.config('stages = ["commit"]'))
    slow = repo.worktree("slow").write({"hangs": ""})
    slow.git("add", "hangs")
    committing = jobs.start(slow, "commit", "-m", "feat: hang", program="git")
    wait_until(lambda: check.runs)
    committing.signal(signal.SIGTSTP)

    repo.gitext("check")

    check.let_go()
    committing.resume()
    assert slow.subjects()[-1] == "feat: hang"


def test_a_stopped_waiter_keeps_nobody_standing_back(plain, jobs, check):
    repo = plain.adopt(check.config().replace("checks = 1", "checks = 3"))
    running = jobs.start(repo.worktree("slow").commit({"hangs": ""}), "check", "--clean")
    wait_until(lambda: check.runs)
    waiting = jobs.start(repo.worktree("next").commit({"a.txt": "one"}), "check", "--clean")
    wait_until(lambda: list(repo.path.glob(".git/gitext/locks/checks/turn-*-wanted.*")))
    waiting.signal(signal.SIGSTOP)
    check.let_go()
    running.wait()

    repo.gitext("check")

    assert waiting.resume().status == 0


def test_a_check_that_ended_in_time_does_not_time_out_because_its_command_was_stopped(plain, jobs, check):
    repo = plain.adopt(check.config("timeout = 3"))
    checking = jobs.start(repo.worktree("slow").commit({"hangs": ""}), "check", "--clean")
    wait_until(lambda: check.runs)
    checking.signal(signal.SIGSTOP)
    check.let_go()

    repo.run("sleep", "3.2")

    assert checking.resume().status == 0
    assert len(check.runs) == 1


def test_the_daemon_of_a_killed_check_ends_before_the_next_run(plain, jobs, check):
    daemon = "python -c 'import subprocess, sys; subprocess.run(sys.argv[1:], start_new_session=True)' python"
    repo = plain.adopt(check.config().replace('"python', f'"{daemon}'))
    checking = jobs.start(repo.worktree("slow").commit({"hangs": ""}), "check", "--clean")
    wait_until(lambda: check.runs)
    checking.signal(signal.SIGKILL)
    checking.wait(check=False)

    repo.worktree("change").commit({"a.txt": "one"}).finish()

    assert not job_control.is_alive(check.runs[0])


def test_a_landing_does_not_wait_out_a_check_that_runs_far_longer_than_usual(plain, jobs, check):
    repo = plain.adopt(check.config())
    repo.gitext("check", "--clean")
    change = repo.worktree("change").commit({"a.txt": "one"})
    checking = jobs.start(repo.worktree("slow").commit({"hangs": ""}), "check", "--clean")
    wait_until(lambda: check.runs)

    change.finish()

    check.let_go()
    assert "gives way to landings" in checking.wait().stderr
    assert len(check.runs) == 2
