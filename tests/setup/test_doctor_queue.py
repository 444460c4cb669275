"""`doctor` finds a queue that nothing is serving, and gets it going again."""

import os
import signal

from tests.landers import find_landers
from tests.workflow.landing.queued import HeldCheck, no_lander, wait_for_outcome
from tests.workflow.landing.stories import branch


def list_problems(repo):
    findings = repo.json("doctor", check=False).error["fields"]["findings"]
    return [finding["text"] for finding in findings if finding["status"] == "problem"]


def test_tickets_with_no_lander_get_one(plain, tmp_path):
    check = HeldCheck(tmp_path)
    repo = plain.adopt(check.config)
    with no_lander(repo):
        branch(repo, "work").finish("--no-wait")

    [problem] = list_problems(repo)

    assert problem.startswith("No lander is at work for work.")
    assert "A lander is at work for 1 branch." in repo.gitext("doctor", "--fix").stdout
    check.release()
    assert wait_for_outcome(repo, "work")["state"] == "landed"


def test_a_stopped_lander_is_named_and_resumed(plain, tmp_path):
    check = HeldCheck(tmp_path)
    repo = plain.adopt(check.config)
    branch(repo, "work").finish("--no-wait")
    check.wait_for_start()
    for lander in find_landers(tmp_path):
        lander.send_signal(signal.SIGSTOP)

    [problem] = list_problems(repo)

    assert problem.startswith("The lander is stopped, which holds up work.")
    assert "The lander is stopped" in repo.gitext("status").stdout
    repo.gitext("doctor", "--fix")
    check.release()
    assert wait_for_outcome(repo, "work")["state"] == "landed"


def test_another_accounts_ticket_is_left_to_that_account(repo):
    with no_lander(repo):
        branch(repo, "work").finish("--no-wait")
    other = os.geteuid() + 1
    for path in list((repo.path / ".git/gitext/queue").iterdir()):
        path.rename(path.with_name(path.name.replace(f"-{os.geteuid()}-", f"-{other}-")))

    [problem] = list_problems(repo)

    assert f"User {other} has to run" in problem
    assert f"User {other} has to run" in repo.gitext("queue", "run").stderr
