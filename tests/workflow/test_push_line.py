"""Clones that take turns to push one branch."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitext.git.remotes import RemoteBranch
from gitext.git.repository import Repository
from gitext.project.project import Project
from gitext.workflow.push import push_branch
from gitext.workflow.push_line import line, watch
from gitext.workflow.push_line.tickets import Ticket, Tickets
from gitext.workflow.push_line.watch import Watch
from tests.scratch import wait_until
from tests.workflow.landing.stories import branch

long = pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")

MAIN = RemoteBranch(remote="origin", name="main")
FIRST, SECOND = Ticket(number=1, commit="a", owner="first"), Ticket(number=2, commit="b", owner="second")


def renewed(ticket, beat):
    return ticket.replace(commit=f"{ticket.commit}{beat}", beat=beat)


@pytest.mark.parametrize(
    ("looks", "overdue"),
    [
        ({5000: [FIRST]}, []),
        ({0: [FIRST], 29: [FIRST]}, []),
        ({0: [FIRST, SECOND], 30: [FIRST, SECOND]}, [1, 2]),
        ({0: [FIRST, SECOND], 30: [renewed(FIRST, 1), SECOND]}, [2]),
        ({0: [FIRST], 20: [renewed(FIRST, 1)], 49: [renewed(FIRST, 1)]}, []),
        ({0: [FIRST, SECOND], 600: [renewed(FIRST, 1), renewed(SECOND, 1)]}, [1]),
        ({0: [FIRST, SECOND], 500: [renewed(SECOND, 1)], 1000: [renewed(SECOND, 2)]}, []),
    ],
)
def test_a_ticket_is_overdue_when_it_is_silent_or_its_turn_has_no_end(looks, overdue):
    watching = Watch(longest_turn=600)

    found = [watching.find_overdue(ahead, now) for now, ahead in looks.items()]

    assert [ticket.number for ticket in found[-1]] == overdue


def list_tickets(remote):
    return [ref.rpartition("/")[2] for ref in remote.git("for-each-ref", "--format=%(refname)", "refs/gitext").split()]


def open_project(clone):
    return Project(Repository.discover(str(clone.path)))


def draw_ticket(clone):
    tickets = Tickets(open_project(clone), MAIN)
    tickets.refresh()
    tickets.draw()
    return tickets


def push_here(clone):
    return push_branch(open_project(clone), "main", wait=False, timeout=None, dry_run=False)


def set_hook(remote, name, script):
    (remote.write({f"hooks/{name}": f"#!/bin/sh\n{script}\n"}).path / "hooks" / name).chmod(0o755)


@pytest.fixture
def team(plain, tmp_path):
    """A clone with an unpushed landing, and a teammate. The check pauses on top of each `pause-N.txt`, once."""
    pause = f"touch {tmp_path}/$name; until test -e {tmp_path}/$name.go; do sleep 0.02; done"
    check = f"for name in pause-*.txt; do if test -e $name; then {pause}; fi; done"
    repo = plain.adopt(f"[checks.test]\nrun = '{check}'\n")
    remote = repo.publish(tmp_path / "remote.git")
    branch(repo, "ours").finish()
    return repo, remote.clone(tmp_path / "teammate"), remote


def test_the_loser_of_a_race_goes_next_and_keeps_its_place_when_it_is_killed(team, jobs, tmp_path):
    repo, teammate, remote = team
    remote.gitext("init", "--server")
    teammate.commit({"pause-1.txt": ""}, "feat: move the remote").git("push")
    loser = jobs.start(repo, "push")
    wait_until((tmp_path / "pause-1.txt").exists)
    assert list_tickets(remote) == []
    teammate.commit({"pause-2.txt": ""}, "feat: win the race").git("push")
    (tmp_path / "pause-1.txt.go").touch()
    wait_until((tmp_path / "pause-2.txt").exists)
    loser.signal(signal.SIGKILL)
    loser.wait(check=False)

    teammate.commit({"later.txt": ""}, "feat: come later")
    later = jobs.start(teammate, "push")
    wait_until(lambda: list_tickets(remote) == ["1", "2"])
    (tmp_path / "pause-2.txt.go").touch()
    repo.gitext("push")
    later.wait()

    assert remote.subjects()[-3:] == ["feat: win the race", "feat: add ours", "feat: come later"]
    assert list_tickets(remote) == []
    assert teammate.git("for-each-ref", "refs/gitext/seen-push-line") == ""


def test_a_dead_ticket_is_removed_and_a_renewed_one_is_waited_for(team, monkeypatch):
    repo, teammate, remote = team
    monkeypatch.setattr(line, "BEAT_SECONDS", 0.05)
    with ThreadPoolExecutor() as pool, line.PushLine(open_project(teammate), MAIN) as ahead:
        ahead.wait_for_turn()
        (ticket,) = remote.git("for-each-ref", "--format=%(refname)", "refs/gitext").split()
        pushing = pool.submit(push_here, repo)
        wait_until(lambda: list_tickets(remote) == ["1", "2"])
        beat = remote.tip(ticket)
        wait_until(lambda: remote.tip(ticket) != beat)
        assert "feat: add ours" not in remote.subjects()
        repo.gitext("undo")
    assert pushing.result().commits == 0

    repo.finish("ours")
    asleep = draw_ticket(teammate)
    monkeypatch.setattr(watch, "SILENCE_SECONDS", 0)
    push_here(repo)
    asleep.renew(asleep.own)

    assert (remote.tip(), list_tickets(remote), asleep.own) == (repo.tip(), [], None)


@pytest.mark.parametrize("refused", ["refs/gitext/", " 0* refs/gitext/"], ids=["tickets", "their removal"])
def test_a_remote_that_refuses_the_line_is_pushed_to_and_then_not_asked_again(team, monkeypatch, refused):
    repo, teammate, remote = team
    draw_ticket(teammate)
    set_hook(remote, "pre-receive", f"! tee -a asked | grep -q '{refused}'")
    monkeypatch.setattr(watch, "SILENCE_SECONDS", 0)

    push_here(repo)
    asked = remote.read("asked").count("refs/gitext/")
    branch(repo, "more").finish()
    push_here(repo)

    assert remote.subjects()[-2:] == ["feat: add ours", "feat: add more"]
    assert remote.read("asked").count("refs/gitext/") == asked > 0


@long
def test_a_shallow_clone_waits_its_turn_on_a_real_forge(plain, gitea, tmp_path):
    repo = plain.adopt()
    hosted = gitea.host(repo)
    teammate = hosted.clone(tmp_path / "teammate", "--depth=1", by=hosted.add_collaborator())
    teammate.commit({"later.txt": ""}, "feat: come later")
    branch(repo, "ours").finish()
    first = draw_ticket(repo)
    first.renew(first.own)

    later = teammate.start("git-repo", "push", "--no-wait")
    wait_until(lambda: "/2" in repo.git("ls-remote", "origin", "refs/gitext/*"))
    repo.gitext("push", "--no-wait")
    later.wait()

    assert teammate.subjects()[-2:] == ["feat: add ours", "feat: come later"]
    assert (hosted.tip("main"), repo.git("ls-remote", "origin", "refs/gitext/*")) == (teammate.tip(), "")
