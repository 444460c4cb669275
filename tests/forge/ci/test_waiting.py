"""Waiting for CI that runs on a forge."""

import threading
import time
from itertools import pairwise

import pytest

from gitext.errors import NoAnswer
from gitext.forge.ci import recorded_status, shared_poll
from gitext.forge.ci.wait import has_ci, wait_for_ci
from gitext.git.repository import Repository
from gitext.project.project import Project

both = pytest.mark.parametrize("kind", ["github", "gitlab"])


def on_each_poll(mock, *steps):
    """Takes one step as each poll begins. A step is a state of CI, or an answer in the forge's place."""
    remaining = list(steps)

    def before_answer(request):
        if not request.path.endswith(("/check-runs", "/merge_requests")) or not remaining:
            return None
        step = remaining.pop(0)
        return step if isinstance(step, tuple) else mock.set_ci(None, step)

    mock.before_answer = before_answer


@both
def test_no_runs_yet_is_not_green_and_each_change_is_recorded_once(plain, bare, forge, kind):
    mock = forge(plain, bare, kind)
    on_each_poll(mock, "none", "pending", "pending", "success")

    waited = plain.gitext("ci", "wait")

    assert "No CI job has reported" in waited.stderr
    assert 'to start one. If the project has no CI, set ci = "off"' in waited.stderr
    assert "0 of 1 job done, waiting for test" in waited.stderr
    assert [(note["state"], note.get("status")) for note in plain.notes("ci", "HEAD")] == [
        ("pending", None),
        ("success", "success"),
    ]
    mock.stop()
    assert plain.json("ci", "status", "--offline").result["state"] == "success"
    assert plain.json("ci", "wait", check=False).error["code"] == "FORGE_UNREACHABLE"


@both
def test_a_failure_shows_a_short_harmless_log_that_stays_out_of_the_notes(plain, bare, forge, kind):
    mock = forge(plain, bare, kind)
    mock.set_ci(None, {"lint": "success", "test": "failure", "slow": "pending"})
    mock.log = "noise\n" * 5000 + "2027-01-01T00:00:00.1Z \x1b[31mexpected 2\x1b[0m \x1b]0;title\x07\n"

    failed = plain.gitext("ci", "wait", check=False)

    assert failed.status == 1
    assert f"error: CI failed on {plain.tip()[:12]}: test." in failed.stderr
    assert "| expected 2" in failed.stderr
    assert "\x1b" not in failed.stderr
    assert failed.stderr.count("noise") == 29
    assert "expected" not in str(plain.notes("ci", "HEAD"))


def test_a_cancelled_run_is_settled_by_a_green_push_from_another_clone(plain, project, bare, forge, tmp_path):
    mock = forge(plain, bare)
    mock.set_ci(None, "success")
    mock.set_ci(plain.tip(), "cancelled")
    other = bare.clone(tmp_path / "other").commit({"b.txt": "b"})
    other.git("push", "-q", "origin", "HEAD:refs/heads/side")
    assert plain.json("ci", "wait", check=False).error["code"] == "CI_CANCELLED"

    other.git("push", "-q")

    assert wait_for_ci(project, plain.tip()).settled_by == other.tip()
    assert recorded_status.status(project, plain.tip()).settled_by == other.tip()
    mock.set_ci(plain.tip(), "failure")
    assert plain.json("ci", "wait", check=False).error["code"] == "CI_FAILED"


def test_a_job_that_needs_a_person_is_blocked_until_it_passes(plain, project, bare, forge):
    mock = forge(plain, bare)
    mock.set_ci(None, {"deploy": "failure"})
    plain.gitext("ci", "record", "--name", "deploy", "--status", "success")
    assert plain.json("ci", "status").result["state"] == "failure"
    assert "not green: deploy" in plain.gitext("ci", "block", "deplyo", "--reason", "x", check=False).stderr

    plain.gitext("ci", "block", "deploy", "--reason", "The token has expired.")
    blocked = plain.json("ci", "wait", check=False)

    assert (blocked.status, blocked.error["code"]) == (3, "CI_BLOCKED")
    assert blocked.error["fields"]["jobs"][0]["reason"] == "The token has expired."
    plain.gitext("ci", "block", "deploy", "--clear")
    assert recorded_status.status(project, plain.tip()).state == "failure"
    mock.set_ci(None, {"publish": "success"})
    wait_for_ci(project, plain.tip())
    assert recorded_status.status(project, plain.tip()).named("success") == ["publish"]
    assert recorded_status.status(project, plain.tip()).state == "success"


def test_a_wait_outlasts_a_rate_limit_and_a_server_error(plain, project, bare, forge):
    mock = forge(plain, bare)
    limit = (429, {"message": "Slow down"}, {"Retry-After": "1"})
    on_each_poll(mock, "pending", (502, "Bad gateway", {}), limit, "success")

    assert wait_for_ci(project, plain.tip()).state == "success"
    assert [request.status for request in mock.requests if request.status >= 400] == [502, 429]


def test_a_wait_ends_when_nothing_starts_or_time_is_up(plain, bare, forge):
    mock = forge(plain, bare)
    plain.configure("[forge]\nstart_timeout = 0\n")

    nothing = plain.json("ci", "wait", check=False)
    assert (nothing.status, nothing.error["code"]) == (3, "CI_NONE")
    assert nothing.error["remediation"].endswith(" push")

    mock.set_ci(None, "pending")
    assert plain.json("ci", "wait", "--timeout", "0", check=False).error["fields"]["pending"] == ["test"]


def test_twenty_waiters_share_one_poll(plain, bare, forge, monkeypatch):
    mock = forge(plain, bare)
    mock.set_ci(None, "pending")
    plain.git("config", "gitext.pollInterval", "600")
    commit, everyone, codes = plain.tip(), threading.Barrier(20), []
    start = shared_poll.Poller.__init__

    def start_together(*arguments):
        start(*arguments)
        everyone.wait(60)

    def waiter():
        project = Project(Repository.discover(str(plain.path)))
        try:
            wait_for_ci(project, commit, timeout=0.2)
        except NoAnswer as error:
            codes.append(error.code)
        project.repo.close()

    monkeypatch.setattr(shared_poll.Poller, "__init__", start_together)
    threads = [threading.Thread(target=waiter) for _ in range(20)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert codes == ["CI_TIMEOUT"] * 20
    assert [request.path.rpartition("/")[2] for request in mock.requests] == ["check-runs", "status", "runs"]
    assert len(plain.notes("ci", "HEAD")) == 1


def test_polls_slow_down_until_something_changes(project, monkeypatch):
    clock, asked = [1000.0], []
    monkeypatch.setattr(time, "time", lambda: clock[0])
    poller = shared_poll.Poller(project, 600)

    for second in range(140):
        clock[0] = 1000.0 + second
        poller.shared("topic", lambda: asked.append(clock[0]) or clock[0] > 1120)

    assert [later - earlier for earlier, later in pairwise(asked)] == [5, 8, 12, 17, 26, 30, 30, 5]


def test_ci_is_expected_only_where_there_is_a_sign_of_it(plain, project, bare, forge, home):
    assert not has_ci(project)
    mock = forge(plain, bare)
    project.repo.forget_settings()
    assert not has_ci(project)

    mock.set_ci(None, "success")
    assert has_ci(project)

    (home / ".config/gh/hosts.yml").unlink()
    assert not has_ci(project)
    plain.commit({".github/workflows/ci.yml": "on: push\n"})
    assert has_ci(project)
