import os
import signal

import pytest

from gitext.checks import logs
from tests.scratch import wait_until


def test_the_time_limit_ends_the_whole_group_and_is_never_a_pass(gate, config, child):
    result = gate(config(f"trap 'exit 0' TERM; {child.command}; wait", timeout=0.5))

    assert (result.state, result.reason) == ("failed", "test timed out after 0.5 s.")
    assert (result.timed_out, result.exit_status) == (True, None)
    wait_until(child.ended)


def test_a_result_keeps_the_exit_status_whatever_the_check_prints(gate, config):
    missing, failing = gate(config("no-such-program")), gate(config("echo timed out with status 127.; exit 124"))

    assert (missing.exit_status, missing.lacks_program, missing.timed_out) == (127, True, False)
    assert (failing.exit_status, failing.lacks_program, failing.timed_out) == (124, False, False)


def test_a_passing_check_leaves_nothing_running(gate, config, child):
    assert gate(config(child.command)).passed
    wait_until(child.ended)


def test_a_daemon_serves_the_gates_other_checks_and_no_later_run(plain, child):
    detach = 'python -c \'import subprocess as s; print(s.Popen(["sleep", "100"], start_new_session=True).pid)\''
    use = f"until test -s {child.path}; do sleep 0.1; done; sleep 0.5; ps -o stat= $(cat {child.path}) | grep S"
    plain.commit({"start.sh": f"{detach} > {child.path}"}).configure(f"""
        max_parallel_checks = 2
        checks.starts.run = "sh start.sh"
        checks.uses.run = "{use}"
    """)

    plain.gitext("check", "--clean")

    assert child.ended()


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_check_outlives_gitext(plain, child, ending, status):
    checking = plain.configure(f'[checks.test]\nrun = "{child.command}; wait"').start("git-repo", "check", "--clean")
    wait_until(child.started)

    checking.process.send_signal(ending)

    assert checking.wait(check=False).status == status
    wait_until(child.ended)
    assert plain.notes("checks", "HEAD^{tree}") == []


def test_checks_inherit_no_override_and_not_gits_own_folder(gate, config, monkeypatch):
    monkeypatch.setenv("GITEXT_OVERRIDE", "inherited")
    monkeypatch.setenv("GIT_EXEC_PATH", "/inherited/git-core")
    monkeypatch.setenv("PATH", f"/inherited/git-core:{os.environ['PATH']}")

    assert gate(config("! env | grep -E '=.*(/inherited/|inherited$)'")).passed


def test_old_logs_are_pruned(plain, project):
    plain.write({".git/gitext/logs/checks/20200101T000000Z-test-000000.log": ""})
    recent = logs.new_path(project, "test")
    plain.write({recent: ""})

    logs.new_path(project, "test")

    assert os.listdir(os.path.dirname(recent)) == [os.path.basename(recent)]
