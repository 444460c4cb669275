"""Tickets outlive their `finish`, and a detached lander lands them."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

import gitext
from gitext.workflow import leftovers
from gitext.workflow.lander.waiting import Restarts
from tests.landers import find_landers, kill_lander, wait_until_gone
from tests.scratch import wait_until
from tests.workflow.landing.stories import branch, counting_check, runs

TRIGGERS = """
[commands.note]
run = 'echo "$GITEXT_EVENT $GITEXT_BRANCH" >> {log}'
[triggers.good]
on = "landed"
command = "note"
[triggers.bad]
on = "landing-failed"
command = "note"
"""


class Story:
    """A repository whose check waits for `release`, and fails where there is a file `broken`."""

    def __init__(self, plain, folder):
        self.log, self.hold, self.fired = folder / "runs", folder / "hold", folder / "fired"
        self.hold.touch()
        check = counting_check(self.log, f"while test -e {self.hold}; do sleep 0.02; done; test ! -e broken")
        self.repo = plain.adopt(check + TRIGGERS.format(log=self.fired))
        self.queue = plain.path / ".git/gitext/queue"

    def start(self, *words, env=None):
        """Starts a `finish`, and returns once a new check runs."""
        before = runs(self.log)
        running = self.repo.start("git-repo", "--json", "worktree", "finish", *words, env=env)
        wait_until(lambda: runs(self.log) > before)
        return running

    def release(self):
        self.hold.unlink()

    def wait_until_idle(self):
        wait_until(lambda: not list(self.queue.glob("*.open")) and not find_landers(self.repo.path))

    def events(self, count):
        wait_until(lambda: runs(self.fired) >= count)
        return sorted(self.fired.read_text().splitlines())


@pytest.fixture
def story(plain, tmp_path):
    return Story(plain, tmp_path)


def test_the_branch_of_a_killed_finish_lands_and_a_later_finish_cleans_up(story):
    work = branch(story.repo, "work")
    running = story.start("work")
    os.killpg(running.process.pid, signal.SIGKILL)
    running.wait(check=False)
    story.release()
    story.wait_until_idle()

    assert story.repo.read("work.txt", "main") == work.read("work.txt")
    assert not list(story.queue.glob("*.environment"))
    later = story.repo.finish("work").result
    assert (later["commits"], later["removed"], runs(story.log)) == (1, True, 1)
    assert story.events(1) == ["landed wt/work"]
    assert list(story.queue.iterdir()) == []


def test_a_stopped_finish_delays_nobody_and_two_may_follow_one_ticket(story):
    branch(story.repo, "work"), branch(story.repo, "other")
    stopped = story.start("work")
    os.killpg(stopped.process.pid, signal.SIGSTOP)
    try:
        second = story.repo.start("git-repo", "--json", "worktree", "finish", "work")
        wait_until(
            lambda: (
                len({path.stem for path in story.queue.glob("*.live-*")}) == 1 < len(list(story.queue.glob("*.live-*")))
            )
        )
        story.release()
        assert second.wait().result["removed"]
        assert story.repo.finish("other").result["removed"]
    finally:
        os.killpg(stopped.process.pid, signal.SIGCONT)

    assert stopped.wait().result["commits"] == 1
    assert story.events(2) == ["landed wt/other", "landed wt/work"]


def test_ctrl_c_withdraws_the_branch(story):
    work = branch(story.repo, "work")
    before = story.repo.tip()
    running = story.start("work")

    os.killpg(running.process.pid, signal.SIGINT)

    assert running.wait(check=False).status == 130
    story.wait_until_idle()
    assert (story.repo.tip(), work.read("work.txt"), list(story.queue.iterdir())) == (before, "work", [])


def test_a_refusal_is_reported_once_and_then_tried_afresh(story):
    branch(story.repo, "work", {"broken": "yes"})
    assert story.repo.finish("work", "--no-wait").result["queued"]
    story.release()
    story.wait_until_idle()
    so_far = runs(story.log)

    assert story.repo.finish("work", check=False).error["code"] == "CHECK_FAILED"
    assert (runs(story.log), story.events(1)) == (so_far, ["landing-failed wt/work"])
    assert story.repo.finish("work", check=False).error["code"] == "CHECK_FAILED"
    assert runs(story.log) > so_far


def test_a_new_tip_replaces_the_ticket_and_removing_a_worktree_withdraws_it(story):
    work = branch(story.repo, "work")
    first = story.start("work")
    work.commit({"more.txt": "more"})
    second = story.start("work")
    assert "took its place" in first.wait(check=False).error["message"]

    story.repo.gitext("worktree", "remove", "work")

    assert second.wait(check=False).error["code"] == "LANDING_WITHDRAWN"
    story.wait_until_idle()
    assert "feat: add work" not in story.repo.subjects("main")


def test_an_unreported_landing_that_was_undone_is_tried_afresh(story):
    branch(story.repo, "work")
    story.repo.finish("work", "--no-wait")
    story.release()
    story.wait_until_idle()
    story.repo.gitext("undo")

    again = story.repo.finish("work", check=False)

    assert again.result["commits"] == 1
    assert story.repo.read("work.txt", "main") == "work"


def test_each_of_several_gets_its_outcome_and_all_passes_over_fresh_worktrees(story):
    story.release()
    branch(story.repo, "good"), branch(story.repo, "bad", {"broken": "yes"})
    fresh, stacked = story.repo.worktree("fresh"), story.repo.worktree("stacked", "--base", "wt/good")

    refusal = story.repo.finish("--all", check=False)

    found = {entry["name"]: entry for entry in refusal.error["fields"]["outcomes"]}
    assert (refusal.status, sorted(found)) == (1, ["bad", "good"])
    assert (found["good"]["result"]["removed"], found["bad"]["error"]["code"]) == (True, "CHECK_FAILED")
    assert fresh.path.exists() and stacked.path.exists()


def test_several_share_one_run_though_one_name_is_wrong(story):
    story.release()
    first, _ = branch(story.repo, "first"), branch(story.repo, "second")

    shown = first.gitext("worktree", "finish", "first", "nothing", "second", check=False)

    assert (shown.stdout.count("with 1 other branch"), runs(story.log)) == (2, 1)
    assert "1 of 3 worktrees did not finish: nothing" in shown.stderr


def test_any_later_command_replaces_a_dead_lander(story):
    branch(story.repo, "work")
    story.start("work", "--no-wait").wait()
    kill_lander(story.repo)
    story.release()

    story.repo.gitext("worktree", "list")

    story.wait_until_idle()
    assert story.repo.read("work.txt", "main") == "work"


def test_a_command_starts_no_upkeep_for_a_landing_whose_finish_is_still_there(story, project, monkeypatch):
    chores = []
    monkeypatch.setattr(leftovers, "_run_upkeep", lambda _project, chore: chores.append(chore))
    branch(story.repo, "work")
    running = story.start("work")
    os.kill(running.process.pid, signal.SIGSTOP)
    story.release()
    wait_until(lambda: list(story.queue.glob("*.outcome")) and not find_landers(story.repo.path))

    leftovers.revive_lander(project)
    while_followed = list(chores)
    os.killpg(running.process.pid, signal.SIGKILL)
    running.wait(check=False)
    leftovers.revive_lander(project)

    assert (while_followed, chores) == ([], ["queue"])


def test_a_waiter_that_keeps_losing_its_lander_points_to_queue_run(plain, tmp_path):
    sandbox = tmp_path / "sandbox"
    sandbox.touch()
    lock = plain.path / f".git/gitext/locks/lander-{os.geteuid()}"
    repo = plain.adopt(counting_check(tmp_path / "runs", f"test ! -e {sandbox} || kill -9 $(cat {lock})"))
    branch(repo, "work")

    lost = repo.finish("work", check=False).error

    assert (lost["code"], lost["remediation"].split()[-2:]) == ("LANDER_LOST", ["queue", "run"])
    sandbox.unlink()
    repo.gitext("queue", "run")
    assert repo.finish("work").result["commits"] == 1


@pytest.mark.parametrize(
    ("lived_seconds", "progress", "starts"),
    [(0.3, [None] * 50, 3), (0.3, range(50), 50), (0.3, [1, 1, *[2] * 48], 5), (60, [None] * 50, 20)],
)
def test_a_waiter_gives_up_only_on_landers_that_get_nowhere(lived_seconds, progress, starts):
    restarts = Restarts()

    pauses = [restarts.choose_pause(lived_seconds, mark) for mark in progress]

    assert sum(pause is not None for pause in pauses) == starts


def test_a_finish_resumes_a_stopped_queue_run_whether_it_waits_or_not(story, jobs):
    branch(story.repo, "first"), branch(story.repo, "second")
    serving = jobs.start(story.repo, "queue", "run", "--watch")
    wait_until(lambda: find_landers(story.repo.path))
    serving.signal(signal.SIGSTOP)
    wait_until(serving.is_stopped)

    story.start("first", "--no-wait").wait()
    serving.signal(signal.SIGTSTP)
    wait_until(serving.is_stopped)
    story.release()

    assert story.repo.finish("second").result["removed"]
    assert story.repo.read("first.txt", "main") == "first"


def test_the_lander_keeps_nothing_of_its_starters(story, tmp_path):
    branch(story.repo, "work")
    hook = story.repo.write({".git/hooks/post-index-change": f"#!/bin/sh\nenv >> {tmp_path}/seen\n"})
    lent = {"GITEXT_AGENT": "robot", "API_TOKEN": "s3cret", "GIT_CONFIG_PARAMETERS": "'lent.setting=1'"}
    story.start("work", "--no-wait", env=lent | {"PIP_INDEX_URL": "https://me:s3cret@example.com"}).wait()
    (lander,) = find_landers(story.repo.path)
    assert (lander.cwd(), lander.terminal()) == ("/", None)
    (hook.path / ".git/hooks/post-index-change").chmod(0o755)
    story.release()
    story.wait_until_idle()

    seen = (tmp_path / "seen").read_text()
    assert "HOME=" in seen and not any(word in seen for word in ("robot", "s3cret", "lent.setting"))
    assert [record["via"] for record in story.repo.notes("landings", "main")] == ["robot"]


def test_the_lander_leaves_a_deleted_repository_deleted(story):
    branch(story.repo, "work")
    running = story.start("work")
    (lander,) = find_landers(story.repo.path)

    shutil.rmtree(story.repo.path.rename(story.repo.path.with_name("doomed")))

    wait_until_gone(lander)
    assert running.wait(check=False).status == 3
    assert not story.repo.path.exists()


def test_a_damaged_ticket_is_refused_and_not_tried_for_ever(story):
    branch(story.repo, "work")
    story.start("work", "--no-wait").wait()
    kill_lander(story.repo)
    (environment,) = story.queue.glob("*.environment")
    environment.write_text("")
    story.release()

    assert story.repo.finish("work", check=False).error["code"] == "ANSWER_UNREADABLE"
    assert story.repo.finish("work").result["removed"]


def test_a_ticket_that_the_first_release_left_behind_is_not_landed(story):
    branch(story.repo, "old"), branch(story.repo, "work")
    story.start("old", "--no-wait").wait()
    kill_lander(story.repo)
    for path in list(story.queue.iterdir()):
        path.unlink() if path.suffix == ".open" else path.rename(path.with_stem("1700000000000000000-4242"))
    story.release()

    story.repo.finish("work")

    story.wait_until_idle()
    assert ("feat: add old" in story.repo.subjects("main"), list(story.queue.iterdir())) == (False, [])


def test_an_upgrade_takes_over_and_its_bug_reaches_the_waiter(story, tmp_path):
    package = Path(shutil.copytree(Path(gitext.__file__).parent, tmp_path / "site/gitext"))
    branch(story.repo, "work")
    command = (sys.executable, "-m", "gitext", "--json", "worktree", "finish", "work")
    running = story.repo.start(*command, env={"PYTHONPATH": str(package.parent), "TMPDIR": str(tmp_path)})
    wait_until(lambda: runs(story.log))

    with open(package / "workflow/lander/engine.py", "a") as engine:
        engine.write("\ndef land_until_idle(*_arguments):\n    raise ValueError('the new code ran')\n")
    (package / "__init__.py").touch()

    ended = running.wait(check=False)
    assert (ended.status, "the new code ran" in json.loads(ended.stdout)["error"]["message"]) == (70, True)
    story.wait_until_idle()
